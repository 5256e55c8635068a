# A request to the app, on loopback. Invoke-WebRequest has no limit for a whole answer, and in 5.1 checks certificates.

# The loopback address on which the port listens. Windows takes seconds to refuse a connection, so none is tried.
function Find-Loopback($Port) {
  $addresses = @(foreach ($listener in (Get-Network).GetActiveTcpListeners()) {
    if ($listener.Port -eq $Port) { $listener.Address.ToString() }
  })
  if ($addresses -contains '0.0.0.0' -or $addresses -contains '127.0.0.1') { return '127.0.0.1' }
  if ($addresses -contains '::' -or $addresses -contains '::1') { return '[::1]' }
  throw "Nothing accepts connections on port $Port."
}

# No certificate names the loopback address. The check runs on another thread, where a script block cannot.
function New-CertificateAcceptor {
  $type = [Net.Security.RemoteCertificateValidationCallback]
  $parameters = foreach ($each in $type.GetMethod('Invoke').GetParameters()) { [Linq.Expressions.Expression]::Parameter($each.ParameterType) }
  $body = [Linq.Expressions.Expression]::Constant($true)
  [Linq.Expressions.Expression]::Lambda($type, $body, [Linq.Expressions.ParameterExpression[]]$parameters).Compile()
}

function Read-HeaderFile($Header) {
  $value = ''
  if ([IO.File]::Exists($Header.file)) { $value = "$(Get-Content -LiteralPath $Header.file -TotalCount 1)".Trim() }
  if (-not $value) { throw "The file $($Header.file), for the header $($Header.name), is missing or empty." }
  # The error of .NET could quote the secret.
  if ($value -cmatch '[^ -~]') { throw "The file $($Header.file), for the header $($Header.name), is not plain ASCII." }
  $value
}

function New-Request($Action, $Allowance) {
  $scheme = 'http'
  if ($Action.https) { $scheme = 'https' }
  $request = [Net.WebRequest]::CreateHttp("${scheme}://$(Find-Loopback $Action.port):$($Action.port)$($Action.path)")
  # HTTP.sys picks a site by this header, and local ones are usually bound to the name.
  $request.Host = "localhost:$($Action.port)"
  $request.Method = $Action.kind.ToUpperInvariant()
  if ($Action.kind -ne 'get') { $request.ContentLength = 0 }
  $request.Proxy = $null
  $request.KeepAlive = $false
  $request.AllowAutoRedirect = $false
  $request.Accept = '*/*'
  $request.Headers.Add('X-Drain-Seconds-Left', "$($Allowance.SecondsLeft)")
  $request.Headers.Add('X-Drain-Revision', "$($Order.Drain + $Terms.Extension)")
  foreach ($header in $Action.headers) { $request.Headers.Add($header.name, (Read-HeaderFile $header)) }
  if ($Action.https) {
    $request.ServerCertificateValidationCallback = New-CertificateAcceptor
    # 0 leaves the choice to Windows. Older versions of .NET have a list, which lacks TLS 1.2.
    $protocols = [int][Net.ServicePointManager]::SecurityProtocol
    if ($protocols -ne 0) { [Net.ServicePointManager]::SecurityProtocol = $protocols -bor 3072 }
  }
  $request
}

function Invoke-Request($Action, $Allowance, $AnswerBytes) {
  $request = New-Request $Action $Allowance
  $what = "$($request.Method) $($Action.path)"
  $late = "$what did not answer within $($Allowance.LimitMs / 1000) s."
  $response = $null
  try {
    $task = $request.GetResponseAsync()
    while ([Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]]@($task), 100) -lt 0) {
      if (Test-TimeIsUp $Allowance) { throw $late }
    }
    if ($task.IsFaulted) { $response = $task.Exception.InnerException.Response } else { $response = $task.Result }
    if (-not $response) { throw "$what got no answer. $($task.Exception.GetBaseException().Message)" }
    $code = [int]$response.StatusCode
    if ($code -lt 200 -or $code -ge 300) { throw "$what answered $code." }

    $reader = New-Reader $response.GetResponseStream() 4MB
    while ($reader.Task) {
      try { Update-Readers @($reader) } catch { throw "$what got no whole answer." }
      if ($reader.AllBytes -ge 4MB) { throw "The answer to $what is too large." }
      if ($reader.Task -and (Test-TimeIsUp $Allowance)) { throw $late }
    }
    if ($reader.AllBytes -lt $response.ContentLength) { throw "$what got no whole answer." }
    if ($AnswerBytes) { Get-ReaderText $reader }
  } finally {
    $request.Abort()
    if ($response) { $response.Close() }
  }
}
