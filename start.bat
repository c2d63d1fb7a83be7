@echo off
rem Makes an environment beside this script, installs Lorestone into it, and serves. Arguments go to `serve`.
setlocal
set "venv=%~dp0.venv"

if exist "%venv%\Scripts\pip.exe" goto install
set "python=py -3"
%python% -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>nul || set "python=python"
%python% -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>nul || goto no_python
%python% -m venv "%venv%" || goto failed

:install
fc /b "%~dp0pyproject.toml" "%venv%\installed-base.toml" >nul 2>nul && goto serve
echo Installing Lorestone into .venv. This takes a minute or two, once.
"%venv%\Scripts\python.exe" -m pip install --quiet --disable-pip-version-check --editable "%~dp0." || goto failed
copy /y "%~dp0pyproject.toml" "%venv%\installed-base.toml" >nul

:serve
"%venv%\Scripts\python.exe" -m lorestone serve %* || goto failed
exit /b 0

:no_python
echo Lorestone needs Python 3.11 or later. Install it from python.org.

:failed
pause
exit /b 1
