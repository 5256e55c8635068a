function Step-MarkDraining {
  $end = Get-EarlyEnd -WhenWatching
  if ($end) { return $end }
  try {
    foreach ($each in $Settings.apps) { Add-Note 'stale-runs' (Get-State "run$($each.suffix)") }
    $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Marker))
    if (-not [IO.File]::Exists($Marker)) { [IO.File]::WriteAllText($Marker, '') }
  } catch {
    return New-End 'failed' "The marker file could not be written. $(Get-Problem $_)"
  }
  $marking = $Settings.markDraining
  if ($marking.action) {
    $problem = Get-ActionProblem $marking.action (New-WorkAllowance $marking.timeoutMs)
    if ($problem) { return New-End 'failed' $problem }
  }
  New-End 'ok'
}
