# One command: it is admitted, and then runs the steps in order until one has to wait or none is left.

# The result of the first step that failed or expired.
$FirstUnclean = $null

# Returns the exit code: 1 if a step was not clean, so that the SSM console shows it. No code of a user's command is
# passed on, since the agent reboots the instance on 3010, and gives 168 and 169 meanings of its own.
function Invoke-SsmCommand {
  if (-not (Read-Order $env:AWS_SSM_INSTANCE_ID)) {
    Write-Log "This command has no order for the instance '$env:AWS_SSM_INSTANCE_ID'."
    return 0
  }
  Set-Paths $Root (Get-ScmBoot)
  $script:IsReadOnly = $Order.Mode -eq 'inspect' -or $Order.Mode -eq 'observe'
  if ($IsReadOnly) {
    Write-Answer
  } elseif (Request-Admission) {
    if ($Order.Extension) { Write-Line "extension $($Order.Extension) $($Terms.Extension)" }
    if (Invoke-Steps) {
      Write-Line "boot $(Get-Most 0 $Terms.BestOffset) $(Get-Uptime)"
      Write-Line 'finished'
    }
  }
  [int]($null -ne $FirstUnclean)
}

# Merges the order into the terms. Returns false, having changed nothing, for a command that is late or superseded.
function Request-Admission {
  if (-not (Merge-Terms)) { return $false }
  if ((Get-Now) -ge $Order.Finish - $Terms.BehindMs) {
    Write-Log 'This command came after its deadline.'
    return $false
  }
  $null = [IO.Directory]::CreateDirectory($Paths.Boot)
  $lock = Wait-Exclusive $Paths.Boot 'terms.lock'
  try {
    if (-not (Merge-Terms)) { return $false }
    if ((Read-StoredTerms).Drain -ne $Order.Drain -and -not (Start-Drain)) { return $false }
    Write-StoredTerms
    $true
  } finally {
    $lock.Dispose()
  }
}

# For the first command of a drain or launch since boot. The note tells what came before the boot, and returns false if
# that was a later drain. It names the instance, since an image of this disk may become another.
function Start-Drain {
  $notedId, $notedDrain = (Read-File $Paths.Notes 'latest') -split ' '
  if ($notedId -ne $Order.InstanceId) { $notedDrain = 0 }
  if ([long]$notedDrain -gt $Order.Drain) { return $false }
  foreach ($folder in [IO.Directory]::GetDirectories($Paths.Folder, 'boot-*')) {
    if ([IO.Path]::GetFileName($folder) -ne [IO.Path]::GetFileName($Paths.Boot)) {
      Remove-Item -LiteralPath $folder -Recurse -Force -ErrorAction SilentlyContinue
    }
  }
  $null = [IO.Directory]::CreateDirectory($Paths.State)
  $null = [IO.Directory]::CreateDirectory($Paths.Notes)
  if ([long]$notedDrain -ne $Order.Drain) {
    $null = Write-File $Paths.Notes 'latest' "$($Order.InstanceId) $($Order.Drain)"
  } elseif ($Order.Mode -ne 'launch') {
    $now = Get-Now
    Set-State 'Reboot' "failed $now $now $($Settings.rebooted)"
  }
  $true
}

# Returns whether every step has ended, with this command still in charge.
function Invoke-Steps {
  $reboot = Get-Result 'Reboot'
  if ($reboot) {
    $script:FirstUnclean = $reboot
    Write-Result $reboot @()
  }
  foreach ($planned in $Settings.steps) {
    $result = Invoke-Step $planned
    if (-not $result) { return $false }
    if (-not $FirstUnclean -and $result.Status -in 'failed', 'expired') { $script:FirstUnclean = $result }
  }
  Merge-Terms
}
