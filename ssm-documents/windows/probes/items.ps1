# The app's own account of its items. It is noted with each sample, since an app that has ended cannot be asked.

function Read-ItemCount($Wrapped, $Field) {
  $value = Read-Field $Wrapped $Field
  if ($value -cnotmatch '^[0-9]{1,15}\z') { throw "The field $Field is not a number." }
  $value
}

# Stores "COMPLETED CANCELLED UNKNOWN HELD". An app that gives no account keeps its last one.
function Save-Items($Status, $Sample) {
  # A restarted app counts from zero, and knows nothing of what the last run held.
  if ($Status.Run -notin 'none', (Get-State "run$($App.suffix)")) { return }
  try {
    $answer = $Sample.Answer
    if (-not $App.itemsInCount) {
      $answer = Invoke-Action $App.items.action (New-Allowance $App.items.timeoutMs $Terms.FinishBy 1) $App.items.answerBytes
    }
    $wrapped = ConvertFrom-Answer $answer
    $numbers = foreach ($field in 'completed', 'cancelled', 'unknown') { Read-ItemCount $wrapped $field }
  } catch {
    return
  }
  $held = $Sample.Work
  if ($null -eq $held) { $held = [long]((Get-State "items$($App.suffix)") -split ' ')[3] }
  if (-not $App.itemsInCount -and "$($wrapped.answer.active)" -cmatch '^[0-9]{1,15}\z') { $held = $wrapped.answer.active }
  Set-State "items$($App.suffix)" "$numbers $held"
}

# The sums over all apps, or nothing. What an app held when it crashed or was killed is unknown.
function Get-ItemTotals {
  $totals = $null
  foreach ($each in $Settings.apps) {
    $completed, $cancelled, $unknown, $held = (Get-State "items$($each.suffix)") -split ' '
    if (-not $completed) { continue }
    if ((Get-Result "Stop$($each.suffix)").Status -ne 'failed') { $held = 0 }
    if (-not $totals) { $totals = [long[]]::new(3) }
    $totals[0] += [long]$completed
    $totals[1] += [long]$cancelled
    $totals[2] += [long]$unknown + [long]$held
  }
  $totals -join ' '
}
