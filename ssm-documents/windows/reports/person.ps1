# Reports to the person who runs the script.

function Write-Begin {
}

function Write-Waiting($Wait) {
  if (-not $Step.NextProgressAt) { $Step.NextProgressAt = (Get-Now) + 2000 }
  if ((Get-Now) -lt $Step.NextProgressAt) { return }
  $Step.NextProgressAt = (Get-Now) + 15000
  Write-Result $Wait
}

function Write-Result($Result) {
  $tenths = Get-Quotient ((Get-Now) + 50) 100
  Write-Host ('{0,5}.{1} s  {2,-20} {3,-8} {4}' -f (Get-Quotient $tenths 10), ($tenths % 10), $Result.Name, $Result.Status, $Result.Detail)
}

# The last line, with the outcome that the coordinator would record. Returns the exit code.
function Write-Outcome($HasFinished) {
  if (-not $HasFinished) {
    Write-Host "failed: $($Step.Name) did not end."
  } elseif (-not $FirstUnclean) {
    Write-Host 'drained'
    return 0
  } else {
    $outcome = 'failed'
    if ($FirstUnclean.Status -eq 'expired') { $outcome = 'deadline' }
    Write-Host "${outcome}: $($FirstUnclean.Name): $($FirstUnclean.Detail)"
  }
  1
}
