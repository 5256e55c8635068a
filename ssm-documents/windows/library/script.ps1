# A drain by hand, with no coordinator. It keeps its state apart, so it neither disturbs a real drain nor stays in an image.

# Returns the exit code.
function Invoke-Script($IsConfirmed, $Strays) {
  if ($Strays) { return Deny-Script 'Usage: powershell -File FILE.ps1 [-Yes]' }
  if ($OnWindows -and -not (Test-Administrator)) { return Deny-Script 'Run this script as an administrator.' }
  Write-Host $Settings.summary
  if (-not $IsConfirmed) {
    [Console]::Error.Write('Drain it now? [y/N] ')
    $answer = [Console]::In.ReadLine()
    if ($null -eq $answer) { return Deny-Script "`nThere was no answer. Pass -Yes to drain without being asked." }
    if ($answer.Trim() -notin 'y', 'yes') {
      Write-Log 'Nothing was done.'
      return 1
    }
  }

  $script:ArrivalUptime = Get-Uptime
  $null = Read-Order $Settings.instanceId
  Set-Paths ([IO.Path]::Combine($Root, "script-$([guid]::NewGuid())")) 'this'
  try {
    Write-Outcome ((Request-Admission) -and (Invoke-Steps))
  } finally {
    Undo-Script
  }
}

function Deny-Script($Reason) {
  Write-Log $Reason
  2
}

function Test-Administrator {
  $user = [Security.Principal.WindowsPrincipal]::new([Security.Principal.WindowsIdentity]::GetCurrent())
  $user.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
}

# The apps stay as the drain left them. Their services get their recovery actions back.
function Undo-Script {
  try {
    Restore-Recovery
    Remove-File $Marker
    [IO.Directory]::Delete($Paths.Folder, $true)
  } catch {
    Write-Log "$(Get-Problem $_) What the drain changed is noted in $($Paths.Notes)."
  }
}
