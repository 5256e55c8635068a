# Reports in the lines that parseReport reads.

function Write-Begin {
  Write-Line "begin $($Step.Name)"
}

function Format-Holders($Sample) {
  if ($Sample.Problem) { Format-Printable "Active work is unknown. $($Sample.Problem)" 400 }
  elseif ($Sample.Work) { Format-Printable $Sample.Holders 400 }
}

# SSM shows no output until the command has ended, so this goes to a file that an observation reads.
function Write-Waiting($Wait) {
  $sample = $Step.LastSample
  $holders = ''
  # What a wait for idle says names the holders already.
  if ($Step.Plan.kind -ne 'WaitForIdle') { $holders = Format-Holders $sample }
  Set-State 'waiting' (($Step.Name, $sample.At, (Format-Work $sample), $holders, $Wait.Detail) -join "`n")
}

function Write-Result($Result, $Samples) {
  Write-Line "step $($Result.Name) $($Result.Status) $($Result.StartedAt) $($Result.EndedAt) $($Result.Detail)".Trim()
  foreach ($sample in $Samples) { Write-Line "sample $($sample.At) $(Format-Work $sample)" }
  $kind = ($Result.Name -split '_')[0]
  if ($kind -eq 'Prepare') { Write-Value 'version' (Get-State 'version') }
  if ($kind -eq 'WaitForIdle' -and $Result.Status -eq 'ok') { Write-Value 'proof' (Get-State "proof$($App.suffix)") }
  if ($Settings.reportsItems -and $kind -in 'WaitForIdle', 'Stop') { Write-Value 'items' (Get-ItemTotals) }
}

function Write-Value($Key, $Value) {
  if ($Value) { Write-Line "$Key $Value" }
}
