# Runs a user's command in a PowerShell of its own, and ends all its processes if its time is up.

$LogsLeft = 3

# The command travels in the environment, so it stays text. It starts when its input closes, by which time it is in its
# job. By itself, PowerShell would go on after a cmdlet's error, and exit with 0 after a program that failed.
$CommandWrapper = @(
  '$null = [Console]::In.ReadToEnd()'
  '[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)'
  '$ErrorActionPreference = ''Stop'''
  '$ProgressPreference = ''SilentlyContinue'''
  '$global:LASTEXITCODE = 0'
  '& ([scriptblock]::Create($env:ASG_DRAIN_COMMAND))'
  'exit $global:LASTEXITCODE'
) -join '; '

# A job object holds a whole tree. taskkill /T would miss a process whose parent has exited.
$KernelCalls = @(
  'IntPtr CreateJobObjectW(IntPtr attributes, IntPtr name)'
  'bool AssignProcessToJobObject(IntPtr job, IntPtr process)'
  'bool TerminateJobObject(IntPtr job, int exitCode)'
  'bool CloseHandle(IntPtr handle)'
  'IntPtr GetStdHandle(int which)'
  'bool SetHandleInformation(IntPtr handle, int mask, int flags)'
)

function Import-KernelCalls {
  if ('AsgDrain.Kernel' -as [type]) { return }
  $members = foreach ($call in $KernelCalls) { "[DllImport(`"kernel32.dll`")] public static extern $call;" }
  Add-Type -Namespace 'AsgDrain' -Name 'Kernel' -MemberDefinition ($members -join "`n")
  # The agent waits until our stdout and stderr close, so a process that a command leaves behind must not inherit them.
  foreach ($which in -11, -12) { $null = [AsgDrain.Kernel]::SetHandleInformation([AsgDrain.Kernel]::GetStdHandle($which), 1, 0) }
}

# Returns the Process, and its Job. Where PowerShell runs on Linux, a process group takes the job's place.
function Start-Tree($Arguments, $Variables) {
  if (-not $OnWindows) {
    $pwsh = [Diagnostics.Process]::GetCurrentProcess().MainModule.FileName
    return @{ Process = Start-Program 'setsid' "`"$pwsh`" $Arguments" $Variables }
  }
  Import-KernelCalls
  $powerShell = [IO.Path]::Combine([Environment]::SystemDirectory, 'WindowsPowerShell\v1.0\powershell.exe')
  $tree = @{ Process = Start-Program $powerShell $Arguments $Variables }
  $tree.Job = [AsgDrain.Kernel]::CreateJobObjectW([IntPtr]::Zero, [IntPtr]::Zero)
  if ([AsgDrain.Kernel]::AssignProcessToJobObject($tree.Job, $tree.Process.Handle)) { return $tree }
  $tree.Process.Kill()
  Close-Tree $tree
  throw 'The command was not run, since it could not be put in a job object.'
}

function Stop-Tree($Tree) {
  if ($OnWindows) {
    $null = [AsgDrain.Kernel]::TerminateJobObject($Tree.Job, 1)
  } else {
    (Start-Program 'sh' "-c `"kill -KILL -$($Tree.Process.Id) $($Tree.Process.Id)`"" @{}).WaitForExit()
  }
  $null = $Tree.Process.WaitForExit(2000)
}

# What the command has left running goes on.
function Close-Tree($Tree) {
  if ($OnWindows) { $null = [AsgDrain.Kernel]::CloseHandle($Tree.Job) }
  $Tree.Process.Dispose()
}

function Invoke-UserCommand($Action, $Allowance, $AnswerBytes) {
  $variables = @{ ASG_DRAIN_COMMAND = $Action.command; ASG_DRAIN_SECONDS_LEFT = "$($Allowance.SecondsLeft)" }
  $tree = Start-Tree "-NoProfile -NonInteractive -InputFormat None -ExecutionPolicy Unrestricted -Command `"$CommandWrapper`"" $variables
  # The first command pays for compiling the calls to the kernel, but not with its own time.
  $Allowance.EndsAt = (Get-Now) + $Allowance.LimitMs
  try {
    $ending = Wait-Program $tree.Process $Allowance (Get-Most $AnswerBytes 2000)
  } finally {
    if (-not $tree.Process.HasExited) { Stop-Tree $tree }
    Close-Tree $tree
  }
  $output = Get-ReaderText $ending.Output
  $log = Get-ReaderText $ending.Errors
  if (-not $AnswerBytes) { $log = $output + $log }
  if ($log.Trim() -and $LogsLeft -gt 0) {
    $script:LogsLeft--
    Write-Log ($log.Trim() -creplace '[^ -~\t\r\n]', '?')
  }
  if ($null -eq $ending.ExitCode) { throw "The command was killed. Its limit was $($Allowance.LimitMs / 1000) s." }
  if ($ending.ExitCode -notin $Action.exitCodes) { throw "The command exited with code $($ending.ExitCode)." }
  if ($AnswerBytes -and $ending.Output.AllBytes -ge $AnswerBytes) { throw "The command's answer is too large." }
  $output
}
