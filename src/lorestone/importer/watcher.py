"""Importing files again whenever another program rewrites them."""

import os
import threading
from collections.abc import Iterator, Sequence

from lorestone.core.errors import LorestoneError, StorageError
from lorestone.core.reports import ImportReport
from lorestone.core.text import as_path
from lorestone.formats.document import NO_CHOICES, Choices
from lorestone.formats.obsidian.files import list_folder
from lorestone.importer import import_files
from lorestone.runtime import Runtime

_POLL_SECONDS = 0.4

_State = tuple[int, int, int] | dict[str, str] | None


def watch(
    runtime: Runtime,
    campaign_name: str | None,
    paths: Sequence[str | os.PathLike[str]],
    *,
    book: str | None = None,
    choices: Choices = NO_CHOICES,
    stop: threading.Event | None = None,
) -> Iterator[ImportReport | LorestoneError]:
    """Import the files, then each again when it changes, until `stop` is set.

    A failure of the first import is raised. A later one is yielded, changes nothing, and the watch goes on.
    Files are polled, which also works on shared folders and for programs that save by renaming.
    """
    stop = stop or threading.Event()
    imported = [_state(path) for path in paths]
    reports = import_files(runtime, campaign_name, paths, book=book, choices=choices)
    yield from reports
    seen = list(imported)
    while not stop.wait(_POLL_SECONDS):
        for place, path in enumerate(paths):
            before, seen[place] = seen[place], _state(path)
            # A file that is still being written differs from one look to the next.
            if seen[place] != before or seen[place] == imported[place]:
                continue
            try:
                outcome: ImportReport | LorestoneError
                [outcome] = import_files(runtime, reports[place].campaign, [path], book=book, choices=choices)
            except LorestoneError as error:
                outcome = error
            # A locked codex is worth another try; a bad file is not, until it changes.
            if not isinstance(outcome, StorageError):
                imported[place] = seen[place]
            yield outcome


def _state(path: str | os.PathLike[str]) -> _State:
    try:
        if as_path(path).is_dir():
            return list_folder(as_path(path))[0]
        status = as_path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
