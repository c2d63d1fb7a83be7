"""Installs Lorestone into .venv beside the start scripts, and serves. Arguments go to `serve`.

It runs on whichever Python the start script found, so it keeps to the standard library of 3.8.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
VENV, TOOLS = PROJECT / ".venv", PROJECT / ".uv"
LOG, STAMP = PROJECT / "install.log", VENV / "installed-base.toml"
WINDOWS = os.name == "nt"
# Each library has wheels for these, the best first. Some have none for Windows on ARM, which runs x86-64's.
VERSIONS = ("3.13", "3.12", "3.11")
FOR_UV = "cpython-3.13-windows-x86_64-none" if WINDOWS else VERSIONS[0]
# It builds with no compiler, and has few wheels. To build any other would need one.
WHEELS = ("--only-binary", ":all:", "--no-binary", "jsonyx")


def program(folder, name):
    return folder / "Scripts" / f"{name}.exe" if WINDOWS else folder / "bin" / name


def succeeds(*command):
    with LOG.open("a", encoding="utf-8") as log:
        print("$", *command, file=log, flush=True)
        with suppress(OSError):
            return subprocess.run(list(map(str, command)), stdout=log, stderr=log).returncode == 0
    return False


def find_uv():
    """The one that is there, or else one from the package index."""
    own = program(TOOLS, "uv")
    if found := os.environ.get("UV") or shutil.which("uv") or (own.exists() and own):
        return found
    made = succeeds(sys.executable, "-m", "venv", TOOLS)
    return (
        made
        and succeeds(program(TOOLS, "python"), "-m", "pip", "install", "--only-binary", ":all:", "uv")
        and own
    )


def system_pythons():
    chosen = [[os.environ["PYTHON"]]] if os.environ.get("PYTHON") else []
    named = [["py", f"-{each}"] if WINDOWS else [f"python{each}"] for each in VERSIONS]
    return [*chosen, *named, [sys.executable]]


def ways():
    """Each is the command that makes the environment, and the one that installs into it."""
    python = program(VENV, "python")
    by_pip = [python, "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary"]
    uv = None if os.environ.get("PYTHON") else find_uv()
    by_uv = uv and [uv, "pip", "install", "--python", python, *WHEELS]
    if STAMP.exists():
        yield None, by_uv or by_pip
    for wanted in (FOR_UV, ">=3.11,<3.14") if uv else ():
        yield [uv, "venv", "--no-project", "--seed", "--python", wanted, VENV], by_uv
    for each in system_pythons():
        if succeeds(*each, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
            yield [*each, "-m", "venv", VENV], by_pip


def install():
    print("Installing Lorestone. This takes a minute or two, once.", flush=True)
    LOG.write_text("")
    for make, add in ways():
        if make:
            shutil.rmtree(VENV, ignore_errors=True)
        if (not make or succeeds(*make)) and succeeds(*add, "--editable", PROJECT):
            shutil.copy(PROJECT / "pyproject.toml", STAMP)
            return LOG.unlink()
    shutil.rmtree(VENV, ignore_errors=True)
    sys.exit(
        "Lorestone could not be installed. Check that you are online, and start it again. If you are, "
        f"install Python {VERSIONS[0]} from python.org first. Your stories are not touched. "
        f"The details are in {LOG}."
    )


def is_installed():
    # A Python that was removed or upgraded leaves an environment that can't run.
    with suppress(OSError):
        is_current = STAMP.read_bytes() == (PROJECT / "pyproject.toml").read_bytes()
        return is_current and subprocess.run([str(program(VENV, "python")), "-c", ""]).returncode == 0
    return False


def main():
    if not is_installed():
        install()
    command = [str(program(VENV, "python")), "-m", "lorestone", "serve", "--open", *sys.argv[1:]]
    # The environment remembers where the folder was, and the folder may have been moved.
    os.environ["PYTHONPATH"] = str(PROJECT / "src")
    if not WINDOWS:
        os.execv(command[0], command)
    with suppress(KeyboardInterrupt):
        sys.exit(subprocess.run(command).returncode)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(
            f"Lorestone can't start from {PROJECT}: {error.strerror}. Move the folder to one of your own."
        )
