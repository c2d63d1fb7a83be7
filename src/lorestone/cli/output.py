"""What commands print. Results go to standard output; warnings and progress go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lorestone import Entry, Quote
    from lorestone.core.job import Progress

SHORT_ID = 8
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    """Lore is data: it is never read as markup, and can't send the terminal a command."""
    print(_CONTROL.sub("", text))


def warn(*texts: str) -> None:
    for text in texts:
        print(_CONTROL.sub("", text), file=sys.stderr)


def print_json(value: object, indent: int | None = 2) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), ensure_ascii=False, indent=indent))


def table(rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns that are never wrapped or cut, so that `grep` finds a whole title."""
    from rich.cells import cell_len

    rows = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - cell_len(cell))

    return "\n".join("  ".join(map(padded, row, widths)).rstrip() for row in rows)


def lines(*texts: str | None) -> str:
    """Those that say something."""
    return "\n".join(filter(None, texts))


def entry_json(entry: "Entry") -> dict[str, Any]:
    return entry.model_dump(mode="json", exclude={"extras"})


def spelt(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def quoted(quotes: Iterable["Quote"]) -> str:
    return lines(*(f'  {quote.source}: "{" ".join(quote.text.split())}"' for quote in quotes))


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """A bar for each task on a terminal; elsewhere, a line as each task begins."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
    )
    tasks: dict[str, rich.TaskID] = {}
    with rich.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def report(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
                if not console.is_terminal:
                    warn(f"{task}…")
            bars.update(tasks[task], completed=done, total=total)

        yield report
