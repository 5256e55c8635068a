# What commands share, as small files. Each is opened for one process alone, so no reader sees half of one.

$OnWindows = [Environment]::OSVersion.Platform -eq 'Win32NT'
# An inspection or an observation writes nothing.
$IsReadOnly = $false

# Any user can create a folder under ProgramData, and so plant a result or hold a lock. Only SYSTEM and administrators
# can open SYSTEM's own profile, and only they can write under Program Files, where any user can read the marker.
$Root = [IO.Path]::Combine([Environment]::GetFolderPath('LocalApplicationData', 'DoNotVerify'), 'asg-drain')
if ($env:ASG_DRAIN_DIR) { $Root = $env:ASG_DRAIN_DIR }
$Marker = [IO.Path]::Combine($Root, 'draining')
if ($OnWindows) { $Marker = [IO.Path]::Combine($env:ProgramFiles, 'asg-drain', 'draining') }

# The files under Boot count for one boot, and those under State for one drain. Notes are for the launch that undoes it.
function Set-Paths($Folder, $BootId) {
  $boot = [IO.Path]::Combine($Folder, "boot-$BootId")
  $script:Paths = @{
    Folder = $Folder
    Boot = $boot
    State = [IO.Path]::Combine($boot, "$($Order.Drain)")
    Notes = [IO.Path]::Combine($Folder, 'notes')
  }
}

# The lock ends with the process, so a command that is killed leaves none behind.
function Open-Exclusive($Folder, $Name) {
  [IO.File]::Open([IO.Path]::Combine($Folder, $Name), 'OpenOrCreate', 'ReadWrite', 'None')
}

function Wait-Exclusive($Folder, $Name) {
  $giveUpAt = (Get-Uptime) + 15000
  while ($true) {
    try {
      return Open-Exclusive $Folder $Name
    } catch [IO.IOException] {
      if ((Get-Uptime) -ge $giveUpAt) { throw }
      [Threading.Thread]::Sleep(10)
    }
  }
}

function Read-Stream($Stream) {
  [IO.StreamReader]::new($Stream).ReadToEnd()
}

# A file that is missing reads as empty.
function Read-File($Folder, $Name) {
  if (-not [IO.File]::Exists([IO.Path]::Combine($Folder, $Name))) { return '' }
  $file = Wait-Exclusive $Folder $Name
  try { Read-Stream $file } finally { $file.Dispose() }
}

# With -Once, the first text counts, so two commands that write at once agree. Returns what the file then holds.
function Write-File($Folder, $Name, [string]$Text, [switch]$Once, [switch]$Append) {
  if ($IsReadOnly) { return $Text }
  $file = Wait-Exclusive $Folder $Name
  try {
    $before = Read-Stream $file
    if ($Once -and $before) { return $before }
    if ($Append) { $Text = $before + $Text }
    $bytes = [Text.Encoding]::UTF8.GetBytes($Text)
    $file.Position = 0
    $file.Write($bytes, 0, $bytes.Length)
    $file.SetLength($bytes.Length)
    $file.Flush($Folder -eq $Paths.Notes)
    $Text
  } finally {
    $file.Dispose()
  }
}

function Get-State($Name) {
  Read-File $Paths.State $Name
}

function Set-State($Name, $Text = 'yes', [switch]$Once) {
  $null = Write-File $Paths.State $Name $Text -Once:$Once
}

function Get-NoteLines($Name) {
  (Read-File $Paths.Notes $Name) -split "`n" -ne ''
}

function Add-Note($Name, $Line) {
  if (@(Get-NoteLines $Name) -notcontains $Line) { $null = Write-File $Paths.Notes $Name "$Line`n" -Append }
}

function Remove-Note($Name) {
  Remove-File ([IO.Path]::Combine($Paths.Notes, $Name))
}

function Remove-File($Path) {
  if ([IO.File]::Exists($Path)) { [IO.File]::Delete($Path) }
}
