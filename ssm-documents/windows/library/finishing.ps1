# How the steps that finish a drain share their time. The plan says what is reserved for all of them, and for the later ones.

# The start of each step that comes after a wait for idle. Returns nothing if the step may go on.
function Enter-Finishing {
  Set-State 'stopping' -Once
  Get-EarlyEnd -WhenWatching -WhenKeeping
}

function Test-TimeIsShort {
  $Terms.FinishBy - $Terms.WorkUntil -lt $Settings.reservedMs
}

# When the time of the later steps begins. When Spot has left less time than was reserved, theirs shrinks in proportion.
function Get-FinishingEnd {
  $laterMs = $Step.Plan.laterMs
  if (Test-TimeIsShort) { $laterMs = Get-Quotient ($laterMs * ($Terms.FinishBy - $Terms.WorkUntil)) $Settings.reservedMs }
  $Terms.FinishBy - $laterMs
}

# What this step gets of $WantedMs. When time is short, it and the later steps share what remains in proportion.
function Get-Share($WantedMs) {
  $leftMs = $Terms.FinishBy - (Get-Now)
  $allMs = $WantedMs + $Step.Plan.laterMs
  if ((Test-TimeIsShort) -and $leftMs -lt $allMs -and $allMs -gt 0) { return (Get-Quotient ($WantedMs * $leftMs) $allMs) + 1 }
  $WantedMs
}

function New-FinishingAllowance($WantedMs, $Replan) {
  $allowance = New-Allowance (Get-Most 1 $WantedMs) $Terms.FinishBy 1
  $allowance.SecondsLeft = Get-Quotient $allowance.LimitMs 1000
  $allowance.KnownFinish = $Terms.Finish
  $allowance.Replan = $Replan
  $allowance
}

# A checkpoint with no timeout of the user's also gets half of the unused time for work. The other half stays for the
# stop, in case the checkpoint hangs.
function Get-WantedTime {
  if (-not $Step.Plan.takesTimeLeft) { return $Step.Plan.timeoutMs }
  $Step.Plan.timeoutMs + (Get-Most 0 (Get-Quotient ($Terms.WorkUntil - (Get-Now)) 2))
}

# Performs the step's own action in its share of the time. Returns the problem, if there is one.
function Invoke-InShare {
  $allowance = New-FinishingAllowance (Get-Share (Get-WantedTime)) {
    param($Running)
    $wantedMs = Get-Least (Get-WantedTime) ($Running.EndsAt - (Get-Now))
    Get-Least $Terms.FinishBy ((Get-Now) + (Get-Share $wantedMs))
  }
  Get-ActionProblem $Step.Plan.action $allowance
}

function Get-SkipIfAppHasLeft {
  if (($App.exitsWhenDrained -or $App.mayExitUnasked) -and (Test-AppHasLeft (Read-App))) {
    New-End 'skipped' 'The app has finished its work and exited.'
  }
}
