# The steps of a launch.

function Write-Answer {
  Write-Log 'Only the drain document inspects.'
}

# Returns nothing if the step may go on.
function Enter-LaunchStep {
  if ($FirstUnclean) { New-End 'skipped' "$($FirstUnclean.Name) did not succeed." } else { Get-EarlyEnd }
}

# Runs $Try, which throws until the step's work is done.
function Invoke-UntilDone($PauseMs, $Try) {
  $end = Enter-LaunchStep
  if ($end) { return $end }
  try { & $Try } catch { return New-Retry (Get-Problem $_) $PauseMs }
  New-End 'ok'
}

function Get-AppsReversed {
  for ($index = $Settings.apps.Length - 1; $index -ge 0; $index--) { $Settings.apps[$index] }
}

function Step-Prepare {
  New-End 'ok'
}

# Undoes what a drain left, short of starting the app, which must wait for its set-up.
function Step-Resume {
  Invoke-UntilDone 500 {
    Remove-File $Marker
    Restore-Recovery
  }
}

function Step-SetUp {
  $end = Enter-LaunchStep
  if ($end) { return $end }
  $problem = Get-ActionProblem $Step.Plan.action (New-WorkAllowance $Step.Plan.timeoutMs)
  if ($problem) { return New-End 'failed' $problem }
  New-End 'ok'
}

# Tries until the time is up, since a new instance's user data may still be installing the app.
function Step-Start {
  Invoke-UntilDone 1000 {
    Stop-StaleRuns
    foreach ($each in Get-AppsReversed) { if ($each.service) { Start-AppService $each.service } }
    $dependents = @(Get-NoteLines 'dependents')
    [array]::Reverse($dependents)
    foreach ($name in $dependents) { if (Get-ScmService $name) { Start-AppService $name } }
    Remove-Note 'dependents'
  }
}

# A run that was told to drain must be restarted. Throws until none is left.
function Stop-StaleRuns {
  $staleRuns = @(Get-NoteLines 'stale-runs')
  foreach ($each in $Settings.apps) {
    $script:App = $each
    $status = Read-App
    if (-not $status.IsLive -or $status.Run -notin $staleRuns) { continue }
    Request-AppStop $status
    throw "$($App.service) must be restarted, and has not stopped yet."
  }
  Remove-Note 'stale-runs'
}

function Step-WaitForReady {
  $ready = $Settings.ready
  $hasSigns = $ready.action -or @($Settings.apps | Where-Object { $_.service -or $_.ports }).Length -gt 0
  if (-not $hasSigns -and -not $FirstUnclean) { return New-End 'failed' 'Nothing can show that the app is ready. Set launch.ready.' }
  Invoke-UntilDone 500 {
    foreach ($each in Get-AppsReversed) {
      if ($each.service -and (Get-ScmService $each.service).State -ne 'Running') { throw "$($each.service) is not running." }
      if ($each.ports -and -not $ready.action) { Confirm-Listener $each.ports[0] }
    }
    if ($ready.action) { $null = Invoke-Action $ready.action (New-WorkAllowance $ready.timeoutMs) }
  }
}

function Confirm-Listener($Port) {
  $network = Get-Network
  $listeners = @($network.GetActiveTcpListeners()) + @($network.GetActiveUdpListeners())
  if (-not ($listeners | Where-Object { $_.Port -eq $Port })) { throw "Nothing listens on port $Port." }
}
