# Takes the place of the functions in ssm-documents/windows/library/scm.ps1. Each asks scm.ts.

function Invoke-StandIn($Call, [string[]]$Words) {
  $socket = [Net.Sockets.Socket]::new('Unix', 'Stream', 'Unspecified')
  try {
    $socket.Connect([Net.Sockets.UnixDomainSocketEndPoint]::new($env:REHEARSAL_SCM))
    $null = $socket.Send([Text.Encoding]::UTF8.GetBytes("$Call`t$($Words -join "`t")`n"))
    $reply = ConvertFrom-Json -InputObject ([IO.StreamReader]::new([Net.Sockets.NetworkStream]::new($socket)).ReadToEnd())
  } finally {
    $socket.Dispose()
  }
  if ($reply.error) { throw $reply.error }
  if ($null -ne $reply.value) { $reply.value }
}

function Get-ScmRun($ProcessId) { Invoke-StandIn 'run' $ProcessId }
function Get-ScmBoot { Invoke-StandIn 'boot' }
function Get-ScmService($Name) { Invoke-StandIn 'services' $Name }
function Get-ScmDependents($Name) { Invoke-StandIn 'dependents' $Name }
function Get-ScmFailureActions($Name) { Invoke-StandIn 'failureActions' $Name }
function Invoke-ScmProgram($Program, $Arguments) { Invoke-StandIn $Program $Arguments }
