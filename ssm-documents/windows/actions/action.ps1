# An action returns its answer, and throws a sentence if it fails. An answer must be shorter than $AnswerBytes, and
# with 0 none is kept.

function Invoke-Action($Action, $Allowance, $AnswerBytes = 0) {
  try {
    if ($Action.kind -eq 'run') { Invoke-UserCommand $Action $Allowance $AnswerBytes } else { Invoke-Request $Action $Allowance $AnswerBytes }
  } catch {
    if ($Allowance.IsCut -and (Get-Now) -ge $Allowance.EndsAt) { throw 'It was cut short, because the deadline moved.' }
    throw
  }
}

# Returns nothing if the action worked.
function Get-ActionProblem($Action, $Allowance) {
  try { $null = Invoke-Action $Action $Allowance } catch { Get-Problem $_ }
}

# A reader keeps the first $MostBytes of a stream, and never blocks.
function New-Reader($Stream, $MostBytes) {
  $buffer = [byte[]]::new(65536)
  @{
    Stream = $Stream; Buffer = $buffer; Kept = [IO.MemoryStream]::new(); MostBytes = $MostBytes; AllBytes = [long]0
    Task = $Stream.ReadAsync($buffer, 0, $buffer.Length)
  }
}

# Waits a moment for any of the readers, and takes what has come. A reader whose stream has ended has no Task.
function Update-Readers($Readers) {
  $tasks = @(foreach ($reader in $Readers) { if ($reader.Task) { $reader.Task } })
  $null = [Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]]$tasks, 100)
  foreach ($reader in $Readers) {
    if (-not $reader.Task -or -not $reader.Task.IsCompleted) { continue }
    $length = $reader.Task.GetAwaiter().GetResult()
    $reader.Kept.Write($reader.Buffer, 0, [int](Get-Least $length ($reader.MostBytes - $reader.Kept.Length)))
    $reader.AllBytes += $length
    $reader.Task = $null
    if ($length -gt 0) { $reader.Task = $reader.Stream.ReadAsync($reader.Buffer, 0, $reader.Buffer.Length) }
  }
}

# Windows programs often start their UTF-8 with a byte order mark, which this drops.
function Get-ReaderText($Reader) {
  $Reader.Kept.Position = 0
  Read-Stream $Reader.Kept
}

function Start-Program($File, $Arguments, $Variables) {
  $start = [Diagnostics.ProcessStartInfo]::new($File, $Arguments)
  $start.UseShellExecute = $false
  $start.CreateNoWindow = $true
  $start.RedirectStandardInput = $true
  $start.RedirectStandardOutput = $true
  $start.RedirectStandardError = $true
  foreach ($name in $Variables.Keys) { $start.EnvironmentVariables[$name] = $Variables[$name] }
  [Diagnostics.Process]::Start($start)
}

# Returns the readers of its Output and Errors, and its ExitCode unless its time was up first.
function Wait-Program($Process, $Allowance, $OutputBytes) {
  $Process.StandardInput.Close()
  $ending = @{
    Output = New-Reader $Process.StandardOutput.BaseStream $OutputBytes
    Errors = New-Reader $Process.StandardError.BaseStream 2000
  }
  $readers = $ending.Output, $ending.Errors
  while (-not $Process.HasExited) {
    if (Test-TimeIsUp $Allowance) { return $ending }
    if ($ending.Output.Task -or $ending.Errors.Task) { Update-Readers $readers } else { $null = $Process.WaitForExit(100) }
  }
  # A child that it has left behind keeps the pipes open.
  $giveUpAt = (Get-Now) + 1000
  while (($ending.Output.Task -or $ending.Errors.Task) -and (Get-Now) -lt $giveUpAt) { Update-Readers $readers }
  $ending.ExitCode = $Process.ExitCode
  $ending
}
