# Active work of an unmodified app: the connections to its ports, whoever owns the listener. For IIS that is HTTP.sys.
#
# Windows does not tell when a connection last carried data, or who spoke last. So doubt is work: every connection
# counts until it has closed.

# A peer that has closed its half may still wait for an answer, and our own last data may not have been acknowledged.
$OpenStates = 'Established', 'CloseWait', 'FinWait1', 'Closing', 'LastAck'

function Get-AddressBits([Net.IPAddress]$Address) {
  if ($Address.IsIPv4MappedToIPv6) { $Address = $Address.MapToIPv4() }
  $bits = foreach ($byte in $Address.GetAddressBytes()) { [Convert]::ToString($byte, 2).PadLeft(8, [char]'0') }
  "$($Address.AddressFamily) $($bits -join '')"
}

# The start of Get-AddressBits for each address in the range.
function Get-RangeBits($Range) {
  $address, $length = $Range -split '/'
  $bits = Get-AddressBits $address
  if ($null -eq $length) { return $bits }
  $hostBits = [Net.IPAddress]::Parse($address).GetAddressBytes().Length * 8 - [int]$length
  $bits.Substring(0, [Math]::Max($bits.IndexOf([char]' ') + 1, $bits.Length - $hostBits))
}

function Get-OpenConnections {
  $ignored = @(foreach ($range in $App.connections.ignoredPeers) { Get-RangeBits $range })
  $isIgnored = @{}
  foreach ($connection in (Get-Network).GetActiveTcpConnections()) {
    if ($connection.LocalEndPoint.Port -notin $App.ports -or "$($connection.State)" -notin $OpenStates) { continue }
    $address = $connection.RemoteEndPoint.Address
    if ($ignored -and -not $isIgnored.ContainsKey($address)) {
      $bits = Get-AddressBits $address
      $isIgnored[$address] = @($ignored | Where-Object { $bits.StartsWith($_, 'Ordinal') }).Length -gt 0
    }
    if (-not $isIgnored[$address]) { $connection.RemoteEndPoint.ToString() }
  }
}

function Measure-Connections {
  $listening = Get-ListeningPorts
  # With no service to ask, a missing listener is the only sign of a crash.
  $mayHaveClosed = $App.service -or $App.stopAdmission.action
  foreach ($port in $App.ports) {
    if ($port -in $listening.Tcp + $listening.Udp) { continue }
    if (-not $mayHaveClosed -or -not (Get-State "listened$($App.suffix).$port")) { throw "No listener is visible on port $port." }
  }
  $holders = @(Get-OpenConnections)
  $sample = @{ Proof = 'connections'; Detail = 'No connection is open.' }
  if ($listening.Udp) {
    $sample = @{ Proof = 'unobserved'; Detail = 'Traffic on UDP was not observed, so the silence was waited out once. No connection is open.' }
    if ((Get-Now) - $Step.StartedAt -lt $App.connections.silenceMs) { $holders += "UDP port $($listening.Udp[0])" }
  }
  $sample.Work = $holders.Length
  $sample.Named = ($holders | Select-Object -First 3) -join ', '
  if ($holders.Length -gt 3) { $sample.Named += " and $($holders.Length - 3) more" }
  $sample.Holders = "Active work is still $($sample.Work): $($sample.Named)."
  $sample
}

# A request cannot be told from a session here, so the user's limit holds for every connection.
function Limit-Sessions($Sample) {
  $limitMs = $App.connections.sessionLimitMs
  if (-not $Sample.Work -or $null -eq $limitMs -or (Get-Now) - $Step.StartedAt -lt $limitMs) { return $Sample }
  @{ Work = 0; Proof = 'session-limit'; Detail = "Connections were still open at their limit: $($Sample.Named)." }
}
