# The two modes that only read, in the lines that parseInspection and parseObservation read. Neither takes a step's lock.

function Write-Answer {
  if ($Order.Mode -eq 'inspect') { Write-Inspection } else { Write-Observation }
}

# Looks at the apps as a drain would.
function Write-Inspection {
  Use-Step $Settings.steps[0]
  $number = 0
  foreach ($each in $Settings.apps) {
    $script:App = $each
    $number++
    foreach ($fact in $App.facts.PSObject.Properties) { Write-Fact $number $fact.Name $fact.Value }
    $status = Read-App
    if ($App.service -and -not $status.Service) { Write-Fact $number 'unitProblem' 'not-found' }
    if ($status.IsDead -and -not (Test-GoodExit $status)) { Write-Fact $number 'unitProblem' 'loaded' }
    if ($status.Service.State -eq 'Running' -and -not $status.Service.AcceptStop) { Write-Fact $number 'refusesStop' 'yes' }
    $ports = Get-ListeningPorts
    $listeners = @($ports.Tcp | ForEach-Object { "tcp/$_/outward/host" }) + @($ports.Udp | ForEach-Object { "udp/$_/outward/host" })
    if (-not $listeners) { $listeners = @('none') }
    Write-Fact $number 'listeners' (($listeners | Select-Object -Unique) -join ' ')
    Write-Fact $number 'probeProblem' (Measure-Work $status (New-WorkAllowance $App.activeWork.timeoutMs)).Problem
  }
  Write-Line 'inspected'
}

# Uses the last step that has begun, and gives $Step its start. Returns whether that step is still under way.
function Use-CurrentStep($Variant) {
  Use-Step $Settings.steps[0]
  $isUnderWay = $false
  foreach ($planned in $Settings.steps) {
    $startedAt = Get-State "$($planned.name)$Variant.started"
    if (-not $startedAt) { continue }
    Use-Step $planned
    $Step.StartedAt = [long]$startedAt
    $isUnderWay = -not (Get-State "$($planned.name)$Variant")
  }
  $isUnderWay
}

# Says what holds a drain now. The drain's own sample is used if it is fresh, which leaves the answer time to travel.
function Write-Observation {
  # For the drain's clock. That the drain supersedes this command does not matter.
  $null = Merge-Terms
  $toAskersClock = $Order.Offset - $Terms.Offset
  $variant = '.watch'
  if (Get-State 'Prepare.started') { $variant = '' }
  $isUnderWay = Use-CurrentStep $variant
  $name, $sampledAt, $work, $holders, $reason = (Get-State 'waiting') -split "`n"
  if (-not $isUnderWay -or $name -ne $Step.Name) { $sampledAt = $holders = $reason = '' }

  # After its wait an app is being stopped, and is not asked any more. A cluster's node has no such wait.
  $wait = "WaitForIdle$($App.suffix)"
  if ($wait -in $Settings.steps.name -and -not (Get-State "$wait$variant")) {
    if (-not $sampledAt -or (Get-Now) - [long]$sampledAt -gt 2000) {
      $sample = Measure-Work (Read-App) (New-Allowance $App.activeWork.timeoutMs ((Get-Now) + 3000) 500)
      $sampledAt, $work, $holders = $sample.At, (Format-Work $sample), (Format-Holders $sample)
      if ($Step.Name -eq $wait) { $reason = '' }
    }
    Write-Line "count $([long]$sampledAt + $toAskersClock) $work"
    if ($holders) { Write-Line "holders $holders" }
  }
  if ($isUnderWay) { Write-Line "at $($Step.Name) $($Step.StartedAt + $toAskersClock) $reason" }
  Write-Line 'observed'
}
