# A stop can outlast a poll window, so each part is done once and the next command goes on from there. The stop goes on
# after a fault, and the first fault is the one that is reported.
function Step-Stop {
  $end = Enter-Finishing
  if ($end) { return $end }
  if (-not $App.service) {
    # With no service, the exit code of the command is all there is to judge.
    $problem = Invoke-StopAction
    if ($problem) { return New-End 'failed' $problem }
    return New-End 'ok'
  }

  $status = Read-App
  if (-not $status.Service) { return New-End 'failed' "The service $($App.service) was not found." }
  Confirm-SameRun $status
  $isDue = $status.IsLive -and -not (Test-MayExitByItself)
  if ($isDue -and $Step.Plan.action -and -not (Get-State "$($Step.Name).action")) {
    $problem = Invoke-StopActionOnce
    if ($problem -and $Order.Mode -eq 'keep') { return New-End 'failed' (Get-StopFault) }
    $status = Read-App
    Confirm-SameRun $status
  }
  if ($status.IsDead) { return Complete-Stop $status }

  # The user's own action is left to work, unless it failed or the app has been started again since.
  $isTold = (Get-State "$($Step.Name).action") -eq 'worked' -and $status.Run -eq (Get-State "$($Step.Name).run")
  $refusal = ''
  if ($isDue -and -not $isTold) {
    try { Request-AppStop $status } catch { $refusal = Get-Problem $_ }
  }
  $null = Merge-Terms
  if ((Get-Now) -lt (Get-StopEnd)) {
    if ($refusal) { return New-Wait $refusal $null (Get-StopEnd) }
    return New-Wait 'The app has been told to stop, and has not exited.' $null (Get-StopEnd)
  }
  $status = Read-App
  if ($status.IsDead) { Complete-Stop $status } else { Complete-LateStop $status $refusal }
}

# A stop has all the time that later steps have not reserved, unless the user gave it a timeout.
function Get-StopEnd {
  $end = Get-Most (Get-FinishingEnd) ($Step.StartedAt + 1000)
  if ($Step.Plan.takesTimeLeft) { $end } else { Get-Least $end ($Step.StartedAt + $Step.Plan.timeoutMs) }
}

function Add-StopFault($Fault) {
  if ($Fault) { Set-State "$($Step.Name).fault" $Fault -Once }
}

function Get-StopFault {
  Get-State "$($Step.Name).fault"
}

# Notes the run that is to be stopped, and any fault in how it came to be that one.
function Confirm-SameRun($Status) {
  $run = Get-State "$($Step.Name).run"
  if (-not $run) {
    Add-StopFault (Get-Disturbance $Status)
    Set-State "$($Step.Name).run" $Status.Run
  } elseif ($Status.Run -notin 'none', $run) {
    Add-StopFault 'The app was started again during its stop.'
  }
}

# An idle app that is on its way out may take one more request as an order to hurry. It gets half of its time.
function Test-MayExitByItself {
  if (-not $App.exitsWhenDrained -or (Get-Result "WaitForIdle$($App.suffix)").Status -ne 'ok') { return $false }
  (Get-Now) -lt (Get-Least ($Step.StartedAt + $Step.Plan.timeoutMs / 2) (($Step.StartedAt + (Get-StopEnd)) / 2))
}

function Invoke-StopAction {
  Get-ActionProblem $Step.Plan.action (New-FinishingAllowance ((Get-StopEnd) - (Get-Now)) { Get-StopEnd })
}

function Invoke-StopActionOnce {
  $problem = Invoke-StopAction
  Add-StopFault $problem
  if ($problem) { Set-State "$($Step.Name).action" 'failed' } else { Set-State "$($Step.Name).action" 'worked' }
  $problem
}

# sc.exe succeeds once the request is taken, so only the codes that the services report afterwards count.
function Complete-Stop($Status) {
  $hadLeft = (Get-State "$($Step.Name).run") -eq 'none'
  if (-not $hadLeft -and $Status.Service.ExitCode -ne 0) { Add-StopFault "The app $(Format-Exit $Status.Service)." }
  foreach ($name in Get-StoppedDependents) {
    $dependent = Get-ScmService $name
    if ($dependent.ExitCode) { Add-StopFault "$name, which depends on the app, $(Format-Exit $dependent)." }
  }
  if (Get-StopFault) { New-End 'failed' (Get-StopFault) } else { New-End 'ok' }
}

function Complete-LateStop($Status, $Refusal) {
  $late = "The app did not stop within $(Get-Quotient ((Get-StopEnd) - $Step.StartedAt + 500) 1000) s"
  if ($Order.Mode -ne 'keep') {
    $obstacle = Stop-AppByForce $Status
    if ($obstacle) { $late += ", and was not killed, since $obstacle" } else { $late += ', and was killed' }
  }
  Add-StopFault "$late. $Refusal"
  New-End 'failed' (Get-StopFault)
}
