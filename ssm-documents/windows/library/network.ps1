# The host's sockets, as the IP helper of Windows lists them. netstat would translate their states.

function Get-Network {
  [Net.NetworkInformation.IPGlobalProperties]::GetIPGlobalProperties()
}

# Notes which of the app's ports listen, since the app may close them when it is told to take no new work.
function Get-ListeningPorts {
  $network = Get-Network
  $ports = @{
    Tcp = @($network.GetActiveTcpListeners() | ForEach-Object { $_.Port } | Where-Object { $_ -in $App.ports })
    Udp = @($network.GetActiveUdpListeners() | ForEach-Object { $_.Port } | Where-Object { $_ -in $App.ports })
  }
  foreach ($port in $ports.Tcp + $ports.Udp) { Set-State "listened$($App.suffix).$port" -Once }
  $ports
}
