"""Questions for the person at the terminal."""

import sys

import typer


def agrees(question: str) -> bool:
    """The answer is read from standard input. With none to be had, it is no."""
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        print(file=sys.stderr)
        return False
