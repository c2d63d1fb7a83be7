"""Questions for the person at the terminal."""

import sys

import typer

from lorestone.core.errors import InvalidError


def agrees(question: str) -> bool:
    """The answer is read from standard input. With none to be had, it is no."""
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        print(file=sys.stderr)
        return False


def check_with_person(question: str) -> None:
    """Before something is removed or replaced. A script has no one to ask, and goes ahead."""
    if sys.stdin.isatty() and not agrees(question):
        raise InvalidError("Nothing was changed.")


def read_key() -> str:
    """Never an argument, which would stay in the shell's history."""
    key = (typer.prompt("Key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()).strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InvalidError("A key is one line of plain ASCII, and none was given. Nothing was saved.")
    return str(key)
