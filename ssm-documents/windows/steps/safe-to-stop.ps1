function Step-SafeToStop {
  $end = Get-EarlyEnd -WhenWatching -WhenKeeping
  if (-not $end) { $end = Get-SkipIfAppHasLeft }
  if ($end) { return $end }
  $problem = Get-ActionProblem $App.safeToStop.action (New-WorkAllowance $App.safeToStop.timeoutMs)
  if ($problem) { return New-Retry "It is not safe to stop. $problem" 1000 }
  New-End 'ok'
}
