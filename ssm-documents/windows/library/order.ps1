# This command's order, and the terms that all commands on the instance share.

$StoredTerms = 'Drain', 'Fence', 'Settle', 'Work', 'Finish', 'Offset', 'BestOffset', 'Extension'

# Sets $Order to this instance's part of $Orders, and $Terms to what it asks for. Returns whether there is one.
function Read-Order($InstanceId) {
  foreach ($text in $Orders -split ',') {
    $id, $drain, $fence, $mode, $settle, $work, $finish, $slice, $extension = $text -split ':'
    if ($id -ne $InstanceId) { continue }
    # Less what rounding took off the uptime, so that the clock never runs ahead.
    $offset = [long]$SentAt - $ArrivalUptime - 1
    $script:Order = @{
      InstanceId = $id; Drain = [long]$drain; Mode = $mode
      Finish = [long]$finish; Slice = [long]$slice; Offset = $offset; Extension = [long]$extension
    }
    $script:Terms = @{
      Drain = [long]$drain; Fence = [long]$fence; Settle = [long]$settle; Work = [long]$work; Finish = [long]$finish
      Offset = $offset; BestOffset = $offset; Extension = [long]$extension
    }
    Update-Times
    return $true
  }
  $false
}

# Sets the times of $Terms by the clock of Get-Now. A command that arrived more quickly than the first shows how far
# that clock is behind.
function Update-Times {
  $Terms.BehindMs = $Terms.BestOffset - $Terms.Offset
  $Terms.SettleUntil = $Terms.Settle - $Terms.BehindMs
  $Terms.WorkUntil = $Terms.Work - $Terms.BehindMs
  $Terms.FinishBy = $Terms.Finish - $Terms.BehindMs
  $Terms.SliceUntil = $Order.Slice - $Terms.BehindMs
}

function Read-StoredTerms {
  $numbers = (Read-File $Paths.Boot 'terms') -split ' '
  $stored = @{}
  for ($index = 0; $index -lt $StoredTerms.Length; $index++) { $stored[$StoredTerms[$index]] = [long]$numbers[$index] }
  $stored
}

function Write-StoredTerms {
  $numbers = foreach ($name in $StoredTerms) { $Terms[$name] }
  $null = Write-File $Paths.Boot 'terms' ($numbers -join ' ')
}

# Takes on the strictest times of this drain. Only the times of a newer extension replace stricter ones.
# Returns false if this command has been superseded.
function Merge-Terms {
  $stored = Read-StoredTerms
  if ($stored.Drain -ne $Terms.Drain) { return $stored.Drain -lt $Terms.Drain }
  $Terms.Settle = Get-Most $Terms.Settle $stored.Settle
  $Terms.Offset = $stored.Offset
  $Terms.BestOffset = Get-Most $Terms.BestOffset $stored.BestOffset
  if ($Terms.Extension -le $stored.Extension -or (Test-StopHasBegun $stored)) {
    $Terms.Work = Get-Least $Terms.Work $stored.Work
    $Terms.Finish = Get-Least $Terms.Finish $stored.Finish
    $Terms.Extension = $stored.Extension
  }
  Update-Times
  $stored.Fence -le $Terms.Fence
}

# The last second of the stored terms counts too, since another command may be about to act on them.
function Test-StopHasBegun($Stored) {
  (Get-State 'stopping') -or (Get-Uptime) + $Terms.BestOffset + 1000 -ge $Stored.Work
}
