# The first file of every script. Times are milliseconds.
#
# The wall clock may be wrong, so it is never read. Get-Now is the time since boot plus an offset, which makes the
# arrival of the drain's first command the time at which that command was sent.

Set-StrictMode -Version 1
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

function Get-Quotient([double]$Dividend, [double]$Divisor) {
  [long][Math]::Floor($Dividend / $Divisor)
}

# The performance counter starts at boot, and is the same for all processes.
function Get-Uptime {
  Get-Quotient ([Diagnostics.Stopwatch]::GetTimestamp()) ([Diagnostics.Stopwatch]::Frequency / 1000)
}

$ArrivalUptime = Get-Uptime

function Get-Now {
  (Get-Uptime) + $Terms.Offset
}

# Unlike [Math]::Min, these two never narrow a number to the type of another.
function Get-Least {
  $least = $args[0]
  foreach ($number in $args) { if ($number -lt $least) { $least = $number } }
  [long]$least
}

function Get-Most {
  $most = $args[0]
  foreach ($number in $args) { if ($number -gt $most) { $most = $number } }
  [long]$most
}

# Gives an action $WantedMs, or less if the time $Until comes first, but no less than $LeastMs.
function New-Allowance($WantedMs, $Until, $LeastMs) {
  $now = Get-Now
  $limitMs = Get-Least $WantedMs (Get-Most ($Until - $now) $LeastMs)
  @{ LimitMs = $limitMs; EndsAt = $now + $limitMs; SecondsLeft = Get-Most 0 (Get-Quotient ($Terms.WorkUntil - $now) 1000) }
}

# Even when the time for work is up, the one try that remains needs long enough to start PowerShell.
function New-WorkAllowance($WantedMs) {
  New-Allowance $WantedMs $Terms.WorkUntil 3000
}

# If another command brings an earlier deadline meanwhile, an allowance with a Replan is asked for its new end.
function Test-TimeIsUp($Allowance) {
  if ($Allowance.Replan) {
    $null = Merge-Terms
    if ($Terms.Finish -lt $Allowance.KnownFinish) {
      $Allowance.KnownFinish = $Terms.Finish
      $newEnd = & $Allowance.Replan $Allowance
      if ($newEnd -lt $Allowance.EndsAt) {
        $Allowance.EndsAt = $newEnd
        $Allowance.IsCut = $true
      }
    }
  }
  (Get-Now) -ge $Allowance.EndsAt
}
