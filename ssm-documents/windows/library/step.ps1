# Runs one step. A step is a function Step-ROUTINE that makes one round, under the step's lock, and returns New-End or
# New-Wait. $Step is the step that is under way, and $App the settings of its app.

function New-End($Status, $Detail) {
  @{ Status = $Status; Detail = $Detail }
}

# The next round comes after $PauseMs, or at the usual pace without one, and by $Until at the latest.
function New-Wait($Detail, $PauseMs, $Until) {
  @{ Status = 'waiting'; Detail = $Detail; PauseMs = $PauseMs; Until = $Until }
}

# For a step that keeps trying until the time for work is up.
function New-Retry($Problem, $PauseMs) {
  $null = Merge-Terms
  if ((Get-Now) -ge $Terms.WorkUntil) { return New-End 'expired' $Problem }
  New-Wait $Problem $PauseMs
}

function Get-Result($Name) {
  foreach ($key in $Name, "$Name.$($Order.Mode)") {
    $status, $startedAt, $endedAt, $detail = (Get-State $key) -split ' ', 4
    if ($status) { return @{ Name = $Name; Status = $status; StartedAt = $startedAt; EndedAt = $endedAt; Detail = $detail } }
  }
}

function Use-Step($Planned) {
  $script:App = $Settings.apps[$Planned.app]
  $script:Step = @{
    Plan = $Planned; Name = $Planned.name; Key = $Planned.name; StartedAt = Get-Now
    IsFirstRound = $true; RoundMs = 0; Samples = @(); LastSample = $null; SampleGapMs = 0
  }
  # A watch proves nothing for a drain that later has to stop the app, so its results are its own.
  if ($Order.Mode -eq 'watch') { $Step.Key += '.watch' }
}

# Returns the step's result. Returns nothing if the poll window ends first, or the command is superseded.
function Invoke-Step($Planned) {
  Use-Step $Planned
  while (Merge-Terms) {
    $result = Get-Result $Step.Name
    if (-not $result) { $result = Invoke-Round }
    if ($result.Status -ne 'waiting') {
      Write-Result $result (Get-Samples)
      return $result
    }
    if (-not (Merge-Terms)) { return }
    Write-Waiting $result
    if ((Get-Now) -ge $Terms.SliceUntil) {
      Write-Result $result (Get-Samples)
      return
    }
    Wait-NextRound $result
  }
}

function Invoke-Round {
  if ($Step.IsFirstRound) {
    if (-not (Get-State "$($Step.Key).started")) { Write-Begin }
    $Step.StartedAt = [long](Write-File $Paths.State "$($Step.Key).started" (Get-Now) -Once)
    $Step.DrainBeganAt = [long](Write-File $Paths.State 'began' $Step.StartedAt -Once)
  }
  try {
    $lock = Open-Exclusive $Paths.State "$($Step.Name).lock"
  } catch [IO.IOException] {
    return Complete-Round (New-Wait 'Another command is running this step.' 200)
  }
  try {
    $stored = Get-Result $Step.Name
    if ($stored) { return $stored }
    $beganAt = Get-Now
    $outcome = Invoke-Routine
    # One slow round, such as the first, says little of the next.
    $Step.CostMs = Get-Least $Step.RoundMs ((Get-Now) - $beganAt)
    $Step.RoundMs = (Get-Now) - $beganAt
    $Step.IsFirstRound = $false
    Complete-Round $outcome
  } finally {
    $lock.Dispose()
  }
}

# An error that the step did not expect, such as one of WMI, proves nothing. The step is tried again while it has time.
function Invoke-Routine {
  try {
    & "Step-$($Step.Plan.routine)"
  } catch {
    $until = $Terms.WorkUntil
    if ($Step.Plan.finishes) { $until = Get-FinishingEnd }
    if ((Get-Now) -ge $until) { return New-End 'failed' (Get-Problem $_) }
    New-Wait (Get-Problem $_) 1000 $until
  }
}

# Gives the outcome its times, and stores it unless the step still waits.
function Complete-Round($Outcome) {
  $Outcome.Name = $Step.Name
  $Outcome.StartedAt = $Step.StartedAt
  $Outcome.EndedAt = Get-Now
  $Outcome.Detail = Format-Printable $Outcome.Detail 400
  if ($Outcome.Status -eq 'waiting') { return $Outcome }
  $key = $Step.Key
  if ($Outcome.OnlyInKeep) { $key = "$($Step.Name).keep" }
  Set-State $key "$($Outcome.Status) $($Outcome.StartedAt) $($Outcome.EndedAt) $($Outcome.Detail)" -Once
  Get-Result $Step.Name
}

# Waiting must not take the CPU from the app. The pause grows to a second in the drain's first minute. It is as long as
# a round takes in that minute, and ten times as long after it.
function Wait-NextRound($Wait) {
  $now = Get-Now
  $pauseMs = $Wait.PauseMs
  if (-not $pauseMs) {
    $elapsedMs = $now - $Step.DrainBeganAt
    $costMs = [long]$Step.CostMs
    if ($elapsedMs -ge 60000) { $costMs *= 10 }
    $pauseMs = Get-Least 10000 (Get-Most 200 $costMs (Get-Least 1000 (Get-Quotient $elapsedMs 60)))
  }
  $wakeAt = Get-Least ($now + $pauseMs) $Terms.SliceUntil
  foreach ($time in $Wait.Until, $Terms.WorkUntil) {
    if ($null -ne $time -and $time -gt $Wait.EndedAt) { $wakeAt = Get-Least $wakeAt $time }
  }
  [Threading.Thread]::Sleep([int](Get-Most 1 ($wakeAt - $now)))
}

# The end of a step that the mode skips, or that has no time left. Returns nothing if the step may go on.
function Get-EarlyEnd([switch]$WhenWatching, [switch]$WhenKeeping) {
  if ($WhenWatching -and $Order.Mode -eq 'watch') { return New-End 'skipped' 'The instance will serve again.' }
  if ($WhenKeeping -and $Order.Mode -eq 'keep' -and $FirstUnclean) {
    $end = New-End 'skipped' "The instance is kept as it is, because $($FirstUnclean.Name) did not succeed."
    $end.OnlyInKeep = $true
    return $end
  }
  if ($Step.IsFirstRound -and (Get-Now) -ge $Terms.FinishBy) { New-End 'failed' 'No time was left for this step.' }
}

# Keeps the changes of active work, few enough for a command's output.
function Add-Sample($Sample) {
  $Step.LastSample = $Sample
  if ($Step.Samples.Length -gt 0) {
    $kept = $Step.Samples[-1]
    if ($kept.Work -eq $Sample.Work -or $Sample.At - $kept.At -lt $Step.SampleGapMs) { return }
  }
  $Step.Samples += @{ At = $Sample.At; Work = $Sample.Work }
  if ($Step.Samples.Length -lt 40) { return }
  # Drops every other sample, and spaces those to come as widely as those that remain.
  $Step.Samples = @(for ($index = 0; $index -lt 40; $index += 2) { $Step.Samples[$index] })
  $Step.SampleGapMs = Get-Quotient ($Sample.At - $Step.Samples[0].At) 20
}

function Get-Samples {
  $Step.Samples
  if ($Step.LastSample -and $Step.LastSample.At -ne $Step.Samples[-1].At) { $Step.LastSample }
}

function Format-Work($Sample) {
  if ($null -eq $Sample.Work) { '?' } else { "$($Sample.Work)" }
}
