"""Questions for the person at the terminal, and what is typed as an argument."""

import json
import sys
from collections.abc import Sequence
from typing import Any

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


def go_on(question: str) -> None:
    """As `check_with_person`, where a no needs no further word."""
    if sys.stdin.isatty() and not agrees(question):
        raise typer.Exit(1)


def read_key() -> str:
    """Never an argument, which would stay in the shell's history."""
    key = (typer.prompt("Key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()).strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InvalidError("A key is one line of plain ASCII, and none was given. Nothing was saved.")
    return str(key)


def read_fields(assignments: Sequence[str]) -> dict[str, Any]:
    """Each is `FIELD=VALUE`. A list may be written with commas, and what isn't text as JSON."""
    from lorestone.core.entry import Lore, fields_of

    blank, fields = fields_of(Lore()), dict[str, Any]()
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or (name not in {*blank, "deleted"} and not name.startswith("values.")):
            raise InvalidError(
                f"{assignment} sets no field. Write FIELD=VALUE, such as keys=Marrow,ferryman."
            )
        try:
            value = text if isinstance(blank.get(name), str) else json.loads(text)
        except ValueError:
            value = text
        if isinstance(blank.get(name), list) and not isinstance(value, list):
            value = [part.strip() for part in text.split(",") if part.strip()]
        fields[name] = value
    return fields


def read_value(key: str, text: str) -> Any:
    """Lists and tables are typed as JSON, and a template's line breaks as `\\n`."""
    from lorestone.core.settings import definition

    if definition(key).field.annotation is str:
        return text.replace("\\n", "\n") if key.endswith("template") else text
    try:
        return json.loads(text) if text.lstrip().startswith(("[", "{")) else text
    except ValueError:
        return text
