# Reads a value from an answer: the whole of it, a dotted path into JSON, or the sum of a Prometheus metric.

function Read-Value($Probe, [string]$Answer) {
  if ($Probe.field) { return Read-Field (ConvertFrom-Answer $Answer) $Probe.field }
  if ($Probe.metric) { return Read-Metric $Answer $Probe.metric }
  if ($Answer.Length -gt 1000) { throw 'The answer is too long to be a single value.' }
  $Answer.Trim()
}

# The answer is wrapped, since PowerShell would take a list at the top for several answers.
function ConvertFrom-Answer([string]$Answer) {
  if ($Answer.Length -gt 256KB) { throw 'The answer is more than 256 KB of JSON.' }
  try { ConvertFrom-Json -InputObject "{`"answer`":$Answer}" } catch { throw 'The answer is not JSON.' }
}

function Read-Field($Wrapped, $Path) {
  $value = $Wrapped.answer
  foreach ($key in $Path.Split('.')) {
    $parent = $value
    $value = $null
    if ($parent -is [array]) {
      if ($key -cmatch '^[0-9]{1,9}$') { $value = $parent[[int]$key] }
    } elseif ($parent -is [Management.Automation.PSCustomObject]) {
      $property = $parent.PSObject.Properties[$key]
      if ($property -and $property.Name -ceq $key) { $value = $property.Value }
    }
  }
  if ($value -isnot [string] -and $value -isnot [ValueType]) { throw "The answer has no value in the field $Path." }
  "$value"
}

# Each label as name="value".
function Get-Labels($Text) {
  foreach ($match in [regex]::Matches($Text, '(\w+)[ \t]*=[ \t]*("(?:[^"\\]|\\.)*")')) { "$($match.Groups[1])=$($match.Groups[2])" }
}

function Read-Metric($Answer, $Selector) {
  $name = $Selector -creplace '\{.*'
  $wanted = @(Get-Labels $Selector)
  $seen = [Collections.Generic.HashSet[string]]::new()
  $sum = 0.0
  foreach ($line in [regex]::Matches($Answer, "(?m)^[ \t]*$name([{ \t][^\r\n]*)")) {
    $series = [regex]::Match($line.Groups[1].Value, '^[ \t]*(\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\})?[ \t]*(\S*)')
    $labels = @(Get-Labels $series.Groups[1].Value)
    if (@($wanted | Where-Object { $labels -cnotcontains $_ }).Length -gt 0) { continue }
    if (-not $seen.Add($labels -join ',')) { throw "The answer has a series of $name twice." }
    if ($series.Groups[2].Value -cnotmatch '^[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?$') { throw "A value of $name is not a count." }
    $sum += [double]$series.Groups[2].Value
  }
  if ($seen.Count -eq 0) { throw "The answer has no metric $Selector." }
  "$sum"
}

# Fractions round up, so only a true zero is idle.
function ConvertTo-Count([string]$Value) {
  if ($Value -cnotmatch '^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?\z') { throw "The answer `"$(Format-Printable $Value 40)`" is not a count." }
  if ($Value -cmatch '^[0.]+([eE]|$)') { return 0 }
  $number = $Value -as [double]
  if ($null -eq $number -or $number -gt 999999999) { return 999999999 }
  Get-Most 1 ([Math]::Ceiling($number))
}
