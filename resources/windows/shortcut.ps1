# Adds or removes the shortcuts of one WSL distribution, and answers in JSON.
# No double quotes: this text travels on a command line.

function Edit-Shortcuts([string] $encodedRequest) {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    $answer = @{ changed = @() }
    try {
        $request = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($encodedRequest)) | ConvertFrom-Json
        # Explorer's own object keeps names in every alphabet, which WScript.Shell does not.
        $explorer = New-Object -ComObject Shell.Application
        $programs, $desktop, $localData = 0x02, 0x10, 0x1c | ForEach-Object { $explorer.NameSpace($_).Self.Path }
        $folders = @{ 'Start menu' = $programs; 'Desktop' = $desktop }
        $name = 'GPU Ready (' + $request.distribution + ').lnk'
        $iconFolder = [IO.Path]::Combine($localData, 'GPU Ready')
        $icon = [IO.Path]::Combine($iconFolder, $request.distribution + '.ico')
        $wslg = Find-Wslg

        if ($request.adding) {
            if (-not $wslg) { throw 'this WSL cannot show Linux apps. Run wsl --update in PowerShell, and try again' }
            $null = [IO.Directory]::CreateDirectory($iconFolder)
            [IO.File]::WriteAllBytes($icon, [Convert]::FromBase64String($request.icon))
        }
        foreach ($place in $request.places) {
            $path = [IO.Path]::Combine($folders[$place], $name)
            $exists = [IO.File]::Exists($path)
            if ($exists -and (Get-Link $explorer $folders[$place] $name).Path -notlike '*wslg.exe') {
                if ($request.adding) { throw ('the ' + $place + ' has another shortcut of the same name') }
                continue
            }
            if ($request.adding) {
                if (-not $exists) { Write-EmptyLink $path }
                try {
                    $link = Get-Link $explorer $folders[$place] $name
                    $link.Path = $wslg
                    $link.Arguments = Format-WslgArguments $request.distribution $request.user $request.command
                    $link.Description = 'Test and fix your NVIDIA graphics card'
                    $null = $link.SetIconLocation($icon, 0)
                    $null = $link.Save()
                } catch {
                    if (-not $exists) { [IO.File]::Delete($path) }
                    throw
                }
                $answer.changed += $place
            } elseif ($exists) {
                [IO.File]::Delete($path)
                $answer.changed += $place
            }
        }
        if (-not $request.adding -and [IO.Directory]::Exists($iconFolder)) {
            [IO.File]::Delete($icon)
            # The app copies its Windows program here whenever it needs it.
            if (-not [IO.Directory]::GetFiles($iconFolder, '*.ico')) { [IO.File]::Delete([IO.Path]::Combine($iconFolder, 'gpu-ready-windows.exe')) }
            if (-not [IO.Directory]::GetFileSystemEntries($iconFolder)) { [IO.Directory]::Delete($iconFolder) }
        }
    } catch {
        $answer.failure = $_.Exception.Message
    }
    ConvertTo-Json -Compress $answer
}

function Get-Link($explorer, [string] $folder, [string] $name) {
    $explorer.NameSpace($folder).ParseName($name).GetLink
}

# Explorer edits only a link that exists. This is the header of [MS-SHLLINK], and no optional part.
function Write-EmptyLink([string] $path) {
    $bytes = New-Object byte[] 80
    $bytes[0] = 76
    ([Guid] '00021401-0000-0000-c000-000000000046').ToByteArray().CopyTo($bytes, 4)
    $bytes[60] = 1
    [IO.File]::WriteAllBytes($path, $bytes)
}

function Find-Wslg {
    $places = @(@($env:ProgramW6432, 'WSL'), @($env:ProgramFiles, 'WSL'), @($env:SystemRoot, 'System32'))
    foreach ($place in $places) {
        if (-not $place[0]) { continue }
        $path = [IO.Path]::Combine($place[0], $place[1], 'wslg.exe')
        if ([IO.File]::Exists($path)) { return $path }
    }
}

# WSL strips no quotes from a name, and hands all that follows -- to a login shell as it stands.
function Format-WslgArguments([string] $distribution, [string] $user, [string] $command) {
    $as = if ($user) { '-u ' + $user + ' ' }
    '-d ' + $distribution + ' ' + $as + '--cd ~ -- ' + $command
}
