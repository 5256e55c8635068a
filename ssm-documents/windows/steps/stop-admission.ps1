function Step-StopAdmission {
  # An earlier service that is kept running still needs this one.
  $end = Get-EarlyEnd -WhenWatching -WhenKeeping:([bool]$App.suffix)
  if ($end) { return $end }
  if ($App.service -and $App.isHeldFromTheStart -and $Step.IsFirstRound) { Suspend-Recovery $App.service }
  if (-not $App.stopAdmission.action) { return New-End 'skipped' 'The workload has no action for it.' }
  $status = Read-App
  if ($App.connections -and $App.stopAdmission.action.kind -eq 'stop' -and $status.IsLive) {
    $wait = Wait-BeforeServerExit
    if ($wait) { return $wait }
  }
  $refusal = Send-StopAdmission $status
  if (-not $refusal) { return New-End 'ok' }

  $status = Read-App
  if (Test-AppHasLeft $status) {
    Set-State "resting$($App.suffix)"
    Set-State "admission$($App.suffix)" 'none'
    return New-End 'ok' 'The app has already exited.'
  }
  if ($status.IsDead) { return New-End 'failed' (Get-Disturbance $status) }
  $null = Merge-Terms
  if ((Get-Now) -ge $Terms.WorkUntil) { return New-End 'failed' $refusal }
  New-Wait $refusal 500
}

# A server whose exit is the proof may drop requests at a limit of its own, and still stop with 0. So its connections
# get half of the time for work first. Returns nothing once that wait is over.
function Wait-BeforeServerExit {
  if (Get-State "connections-awaited$($App.suffix)") { return }
  try {
    $sample = Limit-Sessions (Measure-Connections)
  } catch {
    $sample = @{ Work = $null; Holders = "Active work is unknown. $(Get-Problem $_)" }
  }
  if ($sample.Work -ne 0) {
    $until = Get-Quotient ($Step.DrainBeganAt + $Terms.WorkUntil) 2
    if ((Get-Now) -lt $until) { return New-Wait $sample.Holders $null $until }
    Set-State "overdue$($App.suffix)" $sample.Holders
  }
  Set-State "connections-awaited$($App.suffix)"
}

# Notes which run of the app was told, since the next one starts with its admission open. Returns the refusal, if any.
function Send-StopAdmission($Status) {
  $admission = $App.stopAdmission
  $toldTime = $Terms.Work
  Add-Note 'stale-runs' $Status.Run
  try {
    if ($admission.action.kind -eq 'stop') { Request-AppStop $Status } else { $null = Invoke-Action $admission.action (New-WorkAllowance $admission.timeoutMs) }
  } catch {
    return Get-Problem $_
  }
  Set-State "told-time$($App.suffix)" $toldTime
  Set-State "admission$($App.suffix)" $Status.Run
}

# A request is repeated when the end of the wait has moved. A command is not, since an app may take a second one as an
# order to give up its work. If it fails, the next sample tries again.
function Update-Admission($Status) {
  $kind = $App.stopAdmission.action.kind
  if (-not $kind -or $Order.Mode -eq 'watch' -or $Status.IsDead) { return }
  $toldTime = Get-State "told-time$($App.suffix)"
  $hasMoved = $kind -in 'get', 'post' -and $toldTime -and [long]$toldTime -ne $Terms.Work
  $mayBeUnheard = $kind -eq 'stop' -and $Status.Service.State -eq 'Running'
  if ($hasMoved -or $mayBeUnheard -or -not (Test-AdmissionStopped $Status)) { $null = Send-StopAdmission $Status }
}
