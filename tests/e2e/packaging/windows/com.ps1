# Stands in for the COM object that the script uses. A saved link is a JSON file.

function New-Object([string] $TypeName, [object[]] $ArgumentList, [string] $ComObject) {
    if (-not $ComObject) { return , (Microsoft.PowerShell.Utility\New-Object $TypeName $ArgumentList) }
    if ($ComObject -ne 'Shell.Application') { throw "no stand-in for $ComObject" }
    [pscustomobject] @{} | Add-Member -PassThru ScriptMethod NameSpace { Get-FakeFolder $args[0] }
}

function Get-FakeFolder($which) {
    $special = @{ 0x02 = 'Start Menu/Programs'; 0x10 = 'OneDrive/Área de Trabalho'; 0x1c = 'AppData/Local' }
    $path = if ($which -is [int]) { "$env:USERPROFILE/$($special[$which])" } else { $which }
    $null = [IO.Directory]::CreateDirectory($path)
    [pscustomobject] @{ Self = @{ Path = $path } } | Add-Member -PassThru ScriptMethod ParseName {
        @{ GetLink = Read-FakeLink "$($this.Self.Path)/$($args[0])" }
    }
}

function Read-FakeLink([string] $file) {
    $header = '4C000000' + '0114020000000000C000000000000046'
    $link = if ([Convert]::ToHexString([IO.File]::ReadAllBytes($file)).StartsWith($header)) {
        [pscustomobject] @{ Path = ''; Arguments = ''; Description = ''; Icon = ''; File = $file }
    } else {
        [IO.File]::ReadAllText($file) | ConvertFrom-Json
    }
    $link | Add-Member ScriptMethod SetIconLocation { $this.Icon = $args[0] }
    $link | Add-Member -PassThru ScriptMethod Save { [IO.File]::WriteAllText($this.File, ($this | ConvertTo-Json)) }
}
