# What the Service Control Manager says of the app, and whether an exit was the end of its work or a loss.

# Returns the app's status:
#
#   Service    its Win32_Service, unless it has none or that was not found
#   IsLive     it runs, is starting or is stopping
#   IsDead     it was found, and has stopped
#   Run        a word for this run of it, or "none" while nothing runs
function Read-App {
  $service = $null
  if ($App.service) { $service = Get-ScmService $App.service }
  $isLive = $service -and $service.State -ne 'Stopped'
  $status = @{ Service = $service; IsLive = $isLive; IsDead = $service -and -not $isLive; Run = 'none' }
  if (-not $isLive) { return $status }
  # The process id of a service that is starting or stopping may not be valid. It is then taken for the last run seen.
  $lastRun = Get-State "last-run$($App.suffix)"
  $status.Run = ''
  if ($service.State -ne 'Stop Pending' -or -not $lastRun) { $status.Run = Get-ScmRun $service.ProcessId }
  if (-not $status.Run) { $status.Run = $lastRun }
  if (-not $status.Run) { $status.Run = 'unknown' }
  elseif ($status.Run -ne $lastRun) { Set-State "last-run$($App.suffix)" $status.Run }
  $status
}

# How a service that has stopped did so. The manager gives 1067 to one whose process ended without reporting a stop.
function Format-Exit($Service) {
  switch ($Service.ExitCode) {
    1066 { "exited with code $($Service.ServiceSpecificExitCode)" }
    1067 { 'ended without reporting its stop, as after a crash' }
    1077 { 'has not run since the last boot' }
    0 { 'stopped with code 0' }
    default { "stopped with the Windows error $($Service.ExitCode)" }
  }
}

# Without stopAdmission there is nothing to stop. With it, only the run that was told counts.
function Test-AdmissionStopped($Status) {
  if (-not $App.stopAdmission.action -or $Order.Mode -eq 'watch') { return $true }
  $told = Get-State "admission$($App.suffix)"
  $told -and $Status.Run -in 'none', $told
}

function Test-GoodExit($Status) {
  if (-not $Status.IsDead) { return $false }
  $code = $Status.Service.ExitCode
  $wasTold = $App.exitsWhenDrained -and (Test-AdmissionStopped $Status) -and -not (Get-State "resting$($App.suffix)")
  if ($wasTold) { return $code -eq 0 }
  # A batch job may never have had a reason to start.
  $App.mayExitUnasked -and ($code -eq 0 -or ($code -eq 1077 -and $App.preset -eq 'batch'))
}

# Returns nothing if the run that Prepare saw goes on, or ended well. Otherwise returns what happened.
function Get-Disturbance($Status) {
  $firstRun = Get-State "run$($App.suffix)"
  $lastRun = Get-State "last-run$($App.suffix)"
  # An app that ends by itself when it has no work may have been started since.
  $isResting = Get-State "resting$($App.suffix)"
  if (-not $isResting -and $firstRun -eq 'none') {
    if ($Status.IsLive -or $Status.IsDead) { 'The app was not running when the drain began.' }
  } elseif (-not $isResting -and $lastRun -and $lastRun -ne $firstRun) {
    # The later run may have stopped cleanly by now, which says nothing of the work that the first one held.
    'The app was restarted during the drain.'
  } elseif ($Status.IsLive) {
    return
  } elseif (-not $Status.Service) {
    if ($App.service) { "The service $($App.service) was removed during the drain." }
  } elseif (-not (Test-GoodExit $Status)) {
    "The app $(Format-Exit $Status.Service) during the drain."
  }
}

function Test-AppHasLeft($Status) {
  (Test-GoodExit $Status) -and -not (Get-Disturbance $Status)
}
