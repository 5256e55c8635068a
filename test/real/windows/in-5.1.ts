/**
 * What the scripts may use: cmdlets of Windows PowerShell 5.1 with their parameters, and types and methods of .NET
 * Framework 4.5. Look a new one up in Microsoft's reference for those versions before you add it.
 */
const words = (text: string) => text.trim().split(/\s+/);

export const COMMANDS: Record<string, string[]> = {
  'Add-Type': words('Namespace Name MemberDefinition'),
  'ConvertFrom-Json': words('InputObject'),
  'ForEach-Object': [],
  'Get-CimInstance': words('Query OperationTimeoutSec'),
  'Get-Content': words('LiteralPath TotalCount'),
  'Get-NetTCPConnection': words('State'),
  'Get-Process': words('Id Name ErrorAction'),
  'Get-Service': words('Name'),
  'Remove-Item': words('LiteralPath Recurse Force ErrorAction'),
  'Select-Object': words('First Unique'),
  'Set-StrictMode': words('Version'),
  'Sort-Object': words('Property'),
  'Where-Object': [],
  'Write-Host': [],
};

/** Beside those that own a static method below. */
export const TYPES = words(`
  bool char double int long string switch type uint32 Console IntPtr ValueType IO.IOException IO.Compression.CompressionMode
  Linq.Expressions.ParameterExpression[] Management.Automation.PSCustomObject Net.ServicePointManager Text.Encoding
  Net.Security.RemoteCertificateValidationCallback Security.Principal.WindowsBuiltInRole Threading.Tasks.Task[]
`);

/** Each with its number of arguments, since later versions added overloads such as Kill(true). */
export const METHODS = words(`
  .Abort/0 .Add/1 .Add/2 .Close/0 .Compile/0 .ContainsKey/1 .Dispose/0 .Flush/1 .GetActiveTcpConnections/0
  .GetActiveTcpListeners/0 .GetActiveUdpListeners/0 .GetAddressBytes/0 .GetAwaiter/0 .GetBaseException/0 .GetBytes/1
  .GetMethod/1 .GetParameters/0 .GetResponseAsync/0 .GetResponseStream/0 .GetResult/0 .IndexOf/1 .IsInRole/1 .Kill/0
  .MapToIPv4/0 .PadLeft/2 .ReadAsync/3 .ReadLine/0 .ReadToEnd/0 .Replace/2 .SetLength/1 .Split/1 .StartsWith/2
  .Substring/2 .ToString/0 .ToUniversalTime/0 .ToUpperInvariant/0 .Trim/0 .TrimStart/1 .WaitForExit/0 .WaitForExit/1
  .Write/1 .Write/3

  array.Reverse/1 byte[].new/1 guid.NewGuid/0 long[].new/1 regex.Match/2 regex.Matches/2 scriptblock.Create/1
  BitConverter.ToUInt32/2 Collections.Generic.HashSet[string].new/0 Convert.FromBase64String/1 Convert.ToString/2
  Diagnostics.Process.GetCurrentProcess/0 Diagnostics.Process.Start/1 Diagnostics.ProcessStartInfo.new/2
  Diagnostics.Stopwatch.GetTimestamp/0 Environment.GetFolderPath/2 IO.Compression.DeflateStream.new/2
  IO.Directory.CreateDirectory/1 IO.Directory.Delete/2 IO.Directory.GetDirectories/2 IO.File.Delete/1 IO.File.Exists/1
  IO.File.Open/4 IO.File.WriteAllText/2 IO.MemoryStream.new/0 IO.MemoryStream.new/1 IO.Path.Combine/2 IO.Path.Combine/3
  IO.Path.GetDirectoryName/1 IO.Path.GetFileName/1 IO.StreamReader.new/1 Linq.Expressions.Expression.Constant/1
  Linq.Expressions.Expression.Lambda/3 Linq.Expressions.Expression.Parameter/1 Math.Ceiling/1 Math.Floor/1 Math.Max/2
  Math.Min/2 Microsoft.Win32.Registry.GetValue/3 Net.IPAddress.IsLoopback/1 Net.IPAddress.Parse/1
  Net.NetworkInformation.IPGlobalProperties.GetIPGlobalProperties/0 Net.WebRequest.CreateHttp/1
  Security.Principal.WindowsIdentity.GetCurrent/0 Security.Principal.WindowsPrincipal.new/1 Text.UTF8Encoding.new/1
  Threading.Tasks.Task.WaitAny/2 Threading.Thread.Sleep/1

  AsgDrain.Kernel.AssignProcessToJobObject/2 AsgDrain.Kernel.CloseHandle/1 AsgDrain.Kernel.CreateJobObjectW/2
  AsgDrain.Kernel.GetStdHandle/1 AsgDrain.Kernel.SetHandleInformation/3 AsgDrain.Kernel.TerminateJobObject/2
`);
