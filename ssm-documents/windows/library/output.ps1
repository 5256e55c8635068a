# The agent passes on the bytes that we write, so they are ASCII, whatever the code page, and lines end with LF alone.

function Format-Printable([string]$Text, $MostCharacters) {
  $printable = $Text.Trim() -creplace '[^ -~]', '?'
  $printable.Substring(0, [Math]::Min($printable.Length, [int]$MostCharacters))
}

function Write-Line($Text) {
  [Console]::Out.Write("$($Order.Drain) $Text`n")
}

function Write-Log($Text) {
  [Console]::Error.Write("$Text`n")
}

# Of a .NET call, without the words that PowerShell puts around its error.
function Get-Problem($ErrorRecord) {
  $ErrorRecord.Exception.GetBaseException().Message
}

# A line of an inspection, unless $Value is empty.
function Write-Fact($Number, $Key, [string]$Value) {
  if ($Value) { Write-Line "app $Number $Key $(Format-Printable $Value 300)" }
}
