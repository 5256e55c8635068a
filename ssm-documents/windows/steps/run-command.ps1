# Runs the step's command, which needs no app.
function Step-RunCommand {
  $end = Enter-Finishing
  if ($end) { return $end }
  $problem = Invoke-InShare
  if ($problem) { return New-End 'failed' $problem }
  New-End 'ok'
}
