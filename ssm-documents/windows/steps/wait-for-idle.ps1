function Step-WaitForIdle {
  $end = Get-EarlyEnd -WhenKeeping:([bool]$App.suffix)
  if ($end) { return $end }
  if ($Order.Mode -eq 'watch' -and $App.counter -eq 'units') { return New-End 'skipped' 'Only its exit would show that the app is idle.' }
  $isSettled = (Get-Result 'Settle').Status -eq 'ok'
  $hasRefused = (Get-Result "StopAdmission$($App.suffix)").Status -eq 'failed'

  # A zero counts only if admission was stopped before the sample, in the run that is still there after it.
  $before = $Step.LastStatus
  if (-not $before) { $before = Read-App }
  if (-not $hasRefused) { Update-Admission $before }
  $isClosed = Test-AdmissionStopped $before
  if ($App.counter -eq 'units' -and $Step.LastStatus) { $before = Read-App }
  $sample = Get-SampleUntilDeadline $before
  $status = $before
  if ($App.counter -ne 'units') { $status = Read-App }
  $Step.LastStatus = $status
  $null = Merge-Terms
  if ($App.counter -eq 'connections') { $sample = Limit-Sessions $sample }

  if (-not $sample.Work -and $status.IsDead) {
    $disturbance = Get-Disturbance $status
    if ($disturbance) { return New-End 'failed' $disturbance }
    # An app that has finished and left can no longer be asked, and need not be.
    if ($null -eq $sample.Work) {
      $sample = Measure-Exit $status
      $sample.At = Get-Now
      Add-Sample $sample
    }
  }
  if ($sample.Work -eq 0 -and $isSettled -and $isClosed -and -not $hasRefused -and $status.Run -in 'none', $before.Run) {
    return Complete-AsIdle $status $sample
  }

  $end = Get-EndAtDeadline $sample $isSettled
  if ($hasRefused -or (Get-Now) -ge $Terms.WorkUntil) { return $end }
  if ($App.stallMs -and (Test-Stalled $sample)) { return New-End $end.Status "No progress for $($App.stallMs / 1000) s. $($end.Detail)" }
  if ($App.lastCall -and $Order.Mode -ne 'watch') { Send-LastCall }
  New-Wait $end.Detail $App.intervalMs
}

# A slow probe that the deadline cut short has not failed, so the count before it stands.
function Get-SampleUntilDeadline($Status) {
  $earlier = $Step.LastSample
  $allowance = New-WorkAllowance $App.activeWork.timeoutMs
  $sample = Get-Sample $Status $allowance
  $wasCutShort = $null -eq $sample.Work -and $allowance.LimitMs -lt $App.activeWork.timeoutMs -and $sample.At -ge $allowance.EndsAt
  if ($wasCutShort -and $earlier.Work) { $earlier } else { $sample }
}

function Complete-AsIdle($Status, $Sample) {
  $disturbance = Get-Disturbance $Status
  if ($disturbance) { return New-End 'failed' $disturbance }
  $overdue = Get-State "overdue$($App.suffix)"
  if ($overdue) { return New-End 'expired' "The app had to be stopped while connections were open. $overdue" }
  Set-State "proof$($App.suffix)" $Sample.Proof
  New-End 'ok' $Sample.Detail
}

# What the step waits for, and how it ends if time is up now.
function Get-EndAtDeadline($Sample, $IsSettled) {
  if ($null -eq $Sample.Work) { return New-End 'failed' "Active work is unknown. $($Sample.Problem)" }
  if ($Sample.Work -gt 0 -and $Sample.Holders) { return New-End 'expired' $Sample.Holders }
  if ($Sample.Work -gt 0) { return New-End 'expired' "Active work is still $($Sample.Work)." }
  if ($IsSettled) { return New-End 'failed' 'Admission is not stopped, so a count of 0 proves nothing.' }
  New-End 'expired' 'Traffic could still arrive, so a count of 0 proves nothing.'
}

# Once, and again after an extension. If it fails, the next sample tries again.
function Send-LastCall {
  $note = "last-call$($App.suffix).$($Terms.Extension)"
  if ($Terms.WorkUntil - (Get-Now) -gt $App.lastCallBeforeMs -or (Get-State $note)) { return }
  if (-not (Get-ActionProblem $App.lastCall.action (New-WorkAllowance $App.lastCall.timeoutMs))) { Set-State $note }
}
