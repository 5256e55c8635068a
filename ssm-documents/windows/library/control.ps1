# Stopping and starting services, and keeping their recovery actions from restarting them.

# sc.exe exits with the Win32 error of its call. It reports 1053 when a service is still busy with the request.
$ScErrors = @{
  5 = 'access is denied'
  1051 = 'services that depend on it are running'
  1052 = 'it does not accept a stop'
  1053 = 'it did not answer in time'
  1058 = 'it is disabled'
  1060 = 'it is not installed'
  1061 = 'it cannot take a request now'
  1062 = 'it is not running'
  1069 = 'its account could not log on'
}

# A request goes on in the manager if we stop waiting for it, so that counts as the manager's own timeout.
function Invoke-Sc($Verb, $Name, $Rest) {
  $code = Invoke-ScmProgram 'sc.exe' "$Verb `"$Name`" $Rest".Trim() (New-Allowance 5000 $Terms.FinishBy 2000)
  if ($null -eq $code) { 1053 } else { [int]$code }
}

function Format-ScError([int]$Code) {
  if ($ScErrors[$Code]) { "$($ScErrors[$Code]) (error $Code)" } else { "error $Code" }
}

# The words with which `sc.exe failure` sets these actions again, or nothing if none of them does anything. The bytes
# are five numbers, with the reset period first and the count of actions fourth, and then each action's type and delay.
function Format-FailureActions([byte[]]$Bytes) {
  if (-not $Bytes -or $Bytes.Length -lt 20) { return }
  $actions = @(for ($index = 0; $index -lt [BitConverter]::ToUInt32($Bytes, 12); $index++) {
    $type = [BitConverter]::ToUInt32($Bytes, 20 + 8 * $index)
    if ($type -gt 3) { throw "It has a recovery action of the type $type, which sc.exe could not restore." }
    "$(('', 'restart', 'reboot', 'run')[$type])/$([BitConverter]::ToUInt32($Bytes, 24 + 8 * $index))"
  })
  $reset = [BitConverter]::ToUInt32($Bytes, 0)
  if ($reset -eq [uint32]::MaxValue) { $reset = 'INFINITE' }
  if ($actions -notlike '/*') { "reset= $reset actions= $($actions -join '/')" }
}

# Removes its recovery actions, and notes them for Restore-Recovery. Disabling the service would also keep it from
# starting at the next boot. Should this fail, a restart is still noticed, and makes the drain unclean.
function Suspend-Recovery($Name) {
  if ($Order.Mode -eq 'launch') { return }
  try {
    $actions = Format-FailureActions (Get-ScmFailureActions $Name)
    if (-not $actions) { return }
    Add-Note 'recovery' "$Name`t$actions"
    $code = Invoke-Sc 'failure' $Name 'reset= 0 actions= ""'
    if ($code -ne 0) { throw "sc.exe failed: $(Format-ScError $code)." }
  } catch {
    Write-Log "The recovery actions of $Name could not be held off. $(Get-Problem $_)"
  }
}

# Throws if it cannot. A service that has been removed, or given new actions since, is left as it is.
function Restore-Recovery {
  $noted = @{}
  foreach ($line in Get-NoteLines 'recovery') {
    $name, $actions = $line -split "`t"
    $noted[$name] = $actions
  }
  foreach ($name in $noted.Keys) {
    if (Format-FailureActions (Get-ScmFailureActions $name)) { continue }
    $code = Invoke-Sc 'failure' $name $noted[$name]
    if ($code -notin 0, 1060) { throw "The recovery actions of $name were not restored: $(Format-ScError $code)." }
  }
  Remove-Note 'recovery'
}

# Returns the service that the stop control was last sent to, when that was, and the code with which sc.exe ended.
function Get-LastStop {
  $name, $time, $code = (Get-State 'stop-sent') -split "`t"
  @{ Name = $name; At = [long]$time; Code = [int]$code }
}

# Sends the stop control, unless the service is stopping. Throws until it is known to have taken it. One that has been
# sent it gets half a minute to say so, as from the manager itself.
function Send-Stop($Service) {
  if ($Service.State -eq 'Stop Pending') { return }
  $last = Get-LastStop
  $code = $last.Code
  if ($last.Name -ne $Service.Name -or (Get-Now) -ge $last.At + 30000) {
    Suspend-Recovery $Service.Name
    $code = Invoke-Sc 'stop' $Service.Name
    if ($code -in 0, 1053) { Set-State 'stop-sent' "$($Service.Name)`t$(Get-Now)`t$code" }
  }
  if ($code -ne 0) { throw "$($Service.Name) could not be told to stop: $(Format-ScError $code)." }
}

# Tells the app to stop, without waiting for it. Throws while it has not been told. Windows stops no service that a
# running one depends on, so those are stopped first, one at a time, and noted for the launch that undoes the drain.
function Request-AppStop($Status) {
  if ($Status.IsDead -and (Get-LastStop).Name -eq $App.service) { return }
  if (-not $Status.IsLive) { throw "$($App.service) could not be told to stop, since it is not running." }
  if ($Status.Service.State -eq 'Stop Pending') { return Suspend-Recovery $App.service }
  foreach ($name in Get-ScmDependents $App.service) {
    $dependent = Get-ScmService $name
    if (-not $dependent -or $dependent.State -eq 'Stopped') { continue }
    Add-Note 'dependents' $name
    if (@(Get-StoppedDependents) -notcontains $name) { $null = Write-File $Paths.State "dependents$($App.suffix)" "$name`n" -Append }
    Send-Stop $dependent
    throw "$name depends on $($App.service), and has not stopped yet."
  }
  Send-Stop $Status.Service
}

function Get-StoppedDependents {
  (Get-State "dependents$($App.suffix)") -split "`n" -ne ''
}

# Ends the app's process and its children. Returns why not, if it did not.
function Stop-AppByForce($Status) {
  $processId = ($Status.Run -split '-')[0]
  if ($Status.Run -eq 'unknown' -or (Get-ScmRun $processId) -ne $Status.Run) { return 'its process is not known' }
  $others = @(Get-ScmService | Where-Object { $_.ProcessId -eq $processId -and $_.State -ne 'Stopped' -and $_.Name -ne $App.service })
  if ($others) { return "it shares its process with $($others[0].Name)" }
  Suspend-Recovery $App.service
  $code = Invoke-ScmProgram 'taskkill.exe' "/F /T /PID $processId" (New-Allowance 3000 (Get-Now) 3000)
  if ($code -ne 0) { 'taskkill.exe failed' }
}

# Throws until the service runs.
function Start-AppService($Name) {
  $service = Get-ScmService $Name
  if (-not $service) { throw "The service $Name was not found." }
  if ($service.State -eq 'Stopped') {
    $code = Invoke-Sc 'start' $Name
    # 1056: it has been started meanwhile.
    if ($code -notin 0, 1053, 1056) { throw "$Name did not start: $(Format-ScError $code)." }
    $service = Get-ScmService $Name
  }
  if ($service.State -ne 'Running') { throw "$Name is in the state $($service.State)." }
}
