# Every call to the Service Control Manager, and nothing else. None of them reads text that Windows translates.

# A word for the process with this id, which no other process has had. Empty if there is no such process.
function Get-ScmRun($ProcessId) {
  $process = Get-Process -Id $ProcessId -ErrorAction SilentlyContinue
  if ($ProcessId -and $process -and $process.StartTime) { "$ProcessId-$($process.StartTime.ToUniversalTime().Ticks)" } else { '' }
}

# The manager starts once in each boot, before any process that a user could give its name.
function Get-ScmBoot {
  $managers = Get-Process -Name 'services' | Where-Object { $_.SessionId -eq 0 -and $_.StartTime }
  $manager = $managers | Sort-Object -Property StartTime | Select-Object -First 1
  if (-not $manager) { throw 'The start time of the Service Control Manager could not be read.' }
  Get-ScmRun $manager.Id
}

# The Win32_Service of that name, or without a name all of them.
function Get-ScmService($Name) {
  $query = 'SELECT Name, State, ProcessId, ExitCode, ServiceSpecificExitCode, AcceptStop, PathName FROM Win32_Service'
  if ($Name) { $query += " WHERE Name = '$($Name.Replace("'", "\'"))'" }
  Get-CimInstance -Query $query -OperationTimeoutSec 10
}

# The names of the services that depend on it, directly or not, in the order in which they can be stopped.
function Get-ScmDependents($Name) {
  foreach ($dependent in (Get-Service -Name $Name).DependentServices) { $dependent.ServiceName }
}

# The bytes of its SERVICE_FAILURE_ACTIONS, if it has any.
function Get-ScmFailureActions($Name) {
  [Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Services\$Name", 'FailureActions', $null)
}

# Runs sc.exe or taskkill.exe, and returns its exit code, or nothing if its time was up first.
function Invoke-ScmProgram($Program, $Arguments, $Allowance) {
  $process = Start-Program ([IO.Path]::Combine([Environment]::SystemDirectory, $Program)) $Arguments @{}
  try {
    $code = (Wait-Program $process $Allowance 0).ExitCode
    if (-not $process.HasExited) { $process.Kill() }
    $code
  } finally {
    $process.Dispose()
  }
}
