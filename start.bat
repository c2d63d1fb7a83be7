@echo off
rem Installs Lorestone beside this script, and starts it. Arguments go to `serve`.
setlocal
set "script=%~dp0scripts\start.py"
if not exist "%script%" goto zipped

set "run=py -3"
%run% -c "import sys; sys.exit(sys.version_info < (3, 8))" >nul 2>nul
if not errorlevel 1 goto start
set "run=python"
%run% -c "import sys; sys.exit(sys.version_info < (3, 8))" >nul 2>nul
if not errorlevel 1 goto start

rem With no Python, uv fetches one.
set "UV_UNMANAGED_INSTALL=%~dp0.uv"
set "uv=uv"
uv --version >nul 2>nul
if not errorlevel 1 goto by_uv
set "uv=%~dp0.uv\uv.exe"
if exist "%uv%" goto by_uv
echo There is no Python here. Fetching uv, which brings one.
powershell -NoProfile -ExecutionPolicy Bypass -Command "irm https://astral.sh/uv/install.ps1 | iex" >nul
if not exist "%uv%" goto no_python

:by_uv
"%uv%" run --quiet --no-project --isolated --python cpython-3.13-windows-x86_64-none "%script%" %*
if errorlevel 1 goto failed
exit /b 0

:start
%run% "%script%" %*
if errorlevel 1 goto failed
exit /b 0

:zipped
echo Unpack the whole folder first: right-click the zip file, and choose Extract All.
goto failed

:no_python
echo Lorestone needs Python. Install 3.13 from python.org, and start it again.

:failed
pause
exit /b 1
