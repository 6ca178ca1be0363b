@echo off
rem For a Windows that blocks the unsigned .exe. It uses the default Linux, and repairs nothing.
title GPU Ready
if not exist "%~dp0files\install.sh" goto not_extracted
pushd "%~dp0files"
echo Copying GPU Ready into Linux...
"%SystemRoot%\System32\wsl.exe" --exec /bin/sh install.sh < gpu-ready.tar.gz
set status=%errorlevel%
cd /d "%SystemRoot%"
rem 23 only means that there is no shortcut.
if not %status%==0 if not %status%==23 goto failed
set "wslg=%ProgramFiles%\WSL\wslg.exe"
if not exist "%wslg%" set "wslg=%SystemRoot%\System32\wslg.exe"
if not exist "%wslg%" goto failed
start "" "%wslg%" --cd ~ -- ~/.local/opt/gpu-ready/bin/gpu-ready
exit /b 0

:failed
echo.
echo GPU Ready could not be started. It needs an up-to-date Linux in WSL 2:
echo 1. Right-click the Start button, and choose Terminal or Windows PowerShell.
echo 2. Type "wsl --install" if you have no Linux yet, or else "wsl --update". Press Enter.
echo 3. Restart the computer, and open your Linux from the Start menu once.
echo 4. Double-click this file again.
pause
exit /b 1

:not_extracted
echo GPU Ready is still inside its zip file.
echo Right-click the zip file, choose "Extract All", and start it from the folder that opens.
pause
exit /b 1
