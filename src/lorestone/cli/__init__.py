"""The command line. It translates and holds no logic.

Each module of `commands` adds its commands to `app`, and imports the rest of Lorestone only when one runs.
"""

import atexit
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module

import typer

from lorestone.cli import commands
from lorestone.cli.command import app
from lorestone.cli.output import warn
from lorestone.core.errors import LorestoneError

_FIRST = ("serve", "import", "recall", "search", "list", "show", "config", "export")


def build_app() -> typer.Typer:
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.sort(key=_place_in_help)
    return app


def _place_in_help(command: typer.models.CommandInfo) -> int:
    name = command.name or getattr(command.callback, "__name__", "")
    return _FIRST.index(name) if name in _FIRST else len(_FIRST)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lorestone {version('lorestone')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    pass


def main() -> None:
    # The last search for garbage would take a large campaign's command a tenth longer.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Windows pipes default to a code page that can't spell most stories.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build_app()(prog_name="lorestone")
    except LorestoneError as error:
        warn(str(error))
        sys.exit(1)
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
