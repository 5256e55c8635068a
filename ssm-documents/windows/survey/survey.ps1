# Describes the services that may be the instance's app, as an inspection would. It changes nothing.

# Each takes less than 1,000 of the 24,000 characters that SSM keeps.
$MostApps = 20
$SystemServices = '^(Amazon.*|AWS.*|EC2.*|cfn-hup|codedeployagent|WinDefend|WdNisSvc|MDCoreSvc|Sense|edgeupdate.*|sshd|ssh-agent|datadog.*|windows_exporter)$'
# HTTP.sys and the file server listen as the process System, with the id 4. These are their ports that are not IIS's.
$SystemPorts = 139, 445, 5357, 5985, 5986, 47001

function Test-MayBeApp($Service) {
  $isOfWindows = "$($Service.PathName)".TrimStart('"').StartsWith("$env:SystemRoot\", 'OrdinalIgnoreCase')
  # WAS runs the worker processes of IIS.
  $Service.State -eq 'Running' -and ($Service.Name -eq 'WAS' -or (-not $isOfWindows -and $Service.Name -notmatch $SystemServices))
}

# A wrapper such as WinSW runs the app as its child.
function Get-Family($ProcessId, $Processes) {
  $family = @($ProcessId)
  for ($index = 0; $index -lt $family.Length; $index++) {
    $family += @($Processes | Where-Object { $_.ParentProcessId -eq $family[$index] -and $_.ProcessId -notin $family } | ForEach-Object { $_.ProcessId })
  }
  $family
}

function Write-Survey {
  $processes = @(Get-CimInstance -Query 'SELECT ProcessId, ParentProcessId FROM Win32_Process')
  $listeners = @(Get-NetTCPConnection -State 'Listen')
  $number = 0
  foreach ($service in Get-ScmService | Where-Object { Test-MayBeApp $_ } | Select-Object -First $MostApps) {
    $number++
    $owners = @(4)
    if ($service.Name -ne 'WAS') { $owners = @(Get-Family $service.ProcessId $processes) }
    $own = @(foreach ($listener in $listeners) {
      if ($listener.OwningProcess -notin $owners -or ($listener.OwningProcess -eq 4 -and $listener.LocalPort -in $SystemPorts)) { continue }
      $reach = 'outward'
      if ([Net.IPAddress]::IsLoopback($listener.LocalAddress)) { $reach = 'local' }
      "tcp/$($listener.LocalPort)/$reach/host"
    })
    if (-not $own) { $own = @('none') }
    Write-Fact $number 'name' $service.Name
    Write-Fact $number 'traits' 'windows'
    Write-Fact $number 'listeners' (($own | Select-Object -Unique | Select-Object -First 11) -join ' ')
  }
  Write-Line 'inspected'
}
