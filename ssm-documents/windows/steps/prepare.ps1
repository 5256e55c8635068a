function Step-Prepare {
  foreach ($each in $Settings.apps) {
    $script:App = $each
    if (Get-State "run$($App.suffix)") { continue }
    $status = Read-App
    if ($App.connections) { $null = Get-ListeningPorts }
    # An app that ends by itself when it has no work need not be running.
    if (Test-GoodExit $status) { Set-State "resting$($App.suffix)" }
    Set-State "run$($App.suffix)" $status.Run
  }
  $version = $Settings.version
  if (-not $version.action) { return New-End 'ok' }
  try {
    $value = Read-Value $version (Invoke-Action $version.action (New-WorkAllowance $version.timeoutMs) $version.answerBytes)
  } catch {
    return New-End 'ok' "The app did not tell its version. $(Get-Problem $_)"
  }
  Set-State 'version' (Format-Printable ($value -split "`n")[0] 100)
  New-End 'ok'
}
