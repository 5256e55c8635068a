# One sample of active work:
#
#   At             when it was taken
#   Work           the count, or nothing, with the reason in Problem
#   Holders        what the work is, where that is known
#   Proof, Detail  what a zero would rest on
#   Answer         what the app said, where it was asked

function Measure-Work($Status, $Allowance) {
  try {
    $sample = switch ($App.counter) {
      'answer' { Measure-Answer $Allowance }
      'connections' { Measure-Connections }
      'units' { Measure-Exit $Status }
      'nothing' { @{ Work = 0; Proof = 'clean-stop'; Detail = 'Nothing is counted, so requests in flight are left to the stop.' } }
    }
  } catch {
    $sample = @{ Work = $null; Problem = Get-Problem $_ }
  }
  $sample.At = Get-Now
  $sample
}

function Measure-Answer($Allowance) {
  $answer = Invoke-Action $App.activeWork.action $Allowance $App.activeWork.answerBytes
  $sample = @{ Work = ConvertTo-Count (Read-Value $App.activeWork $answer); Answer = $answer; Proof = 'count'; Detail = "The app's own count is 0." }
  if ($App.stopsAtFirstZero) {
    $sample.Proof = 'first-zero'
    $sample.Detail = "The app's own count is 0, but nothing keeps it from taking new work before its stop."
  }
  $sample
}

function Measure-Exit($Status) {
  if (-not $Status.Service) { throw "The service $($App.service) was not found." }
  @{ Work = [int]$Status.IsLive; Holders = 'The app has not exited.'; Proof = 'exit'; Detail = 'The app has finished its work and exited.' }
}

# A sample of the drain itself, which the report keeps.
function Get-Sample($Status, $Allowance) {
  $sample = Measure-Work $Status $Allowance
  if ($App.items) { Save-Items $Status $sample }
  Add-Sample $sample
  $sample
}

# Returns whether nothing has moved for the stall limit. An unknown count is no movement.
function Test-Stalled($Sample) {
  $progress = ''
  if ($App.progressField -and $Sample.Answer) {
    try { $progress = Format-Printable (Read-Field (ConvertFrom-Answer $Sample.Answer) $App.progressField) 100 } catch { $progress = '' }
  }
  $completed = ((Get-State "items$($App.suffix)") -split ' ')[0]
  $position = "$($Sample.Work):${completed}:$progress"
  $movedAt, $lastPosition = (Get-State "progress$($App.suffix)") -split ' ', 2
  if (-not $movedAt) { $movedAt = $Step.StartedAt }
  if ($null -ne $Sample.Work -and $position -cne $lastPosition) {
    $movedAt = Get-Now
    Set-State "progress$($App.suffix)" "$movedAt $position"
  }
  (Get-Now) - [long]$movedAt -ge $App.stallMs
}
