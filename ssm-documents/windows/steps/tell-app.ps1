# Performs the step's action on the app, unless the app has finished its work and left.
function Step-TellApp {
  $end = Enter-Finishing
  if (-not $end) { $end = Get-SkipIfAppHasLeft }
  if ($end) { return $end }
  $problem = Invoke-InShare
  $end = New-End 'ok'
  if ($problem) { $end = New-End 'failed' $problem }
  # An error from here on must not have the action performed again.
  try {
    if ($problem) {
      $skip = Get-SkipIfAppHasLeft
      if ($skip) { return $skip }
    } elseif ($Step.Plan.kind -eq 'Checkpoint' -and $App.items) {
      # What the app has just saved and given back is no longer at stake.
      $null = Get-Sample (Read-App) (New-Allowance $App.items.timeoutMs $Terms.FinishBy 1)
    }
  } catch {
    Write-Log (Get-Problem $_)
  }
  $end
}
