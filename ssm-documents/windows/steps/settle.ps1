# The samples here prove nothing, so none may run past the end of the wait.
function Step-Settle {
  $serveUntil = Get-Least $Terms.SettleUntil $Terms.WorkUntil
  if ($serveUntil - (Get-Now) -gt 1000) {
    $null = Get-Sample (Read-App) (New-Allowance $App.activeWork.timeoutMs $serveUntil 1)
    $null = Merge-Terms
  }
  $now = Get-Now
  if ($now -ge $Terms.SettleUntil) { return New-End 'ok' }
  if ($now -ge $Terms.WorkUntil) { return New-End 'expired' 'Time ran out while traffic could still arrive.' }
  $pauseMs = $App.intervalMs
  if (-not $pauseMs) { $pauseMs = 2000 }
  New-Wait 'Traffic may still arrive.' $pauseMs $Terms.SettleUntil
}
