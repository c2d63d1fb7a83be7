"""What commands print. Results go to standard output; warnings and progress go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from lorestone.core.job import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    """Lore is data: it is never read as markup, and can't send the terminal a command."""
    print(_CONTROL.sub("", text))


def warn(text: str) -> None:
    print(_CONTROL.sub("", text), file=sys.stderr)


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), ensure_ascii=False, indent=2))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never wrapped or cut, so that `grep` finds a whole title."""
    from rich.cells import cell_len

    rows = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        say("  ".join(cells).rstrip())


@contextmanager
def progress_bars() -> Iterator[Progress]:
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
