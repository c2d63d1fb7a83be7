"""Keeping every vault in step for as long as a command runs, and leaving one that doesn't answer alone."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lorestone.core.errors import LorestoneError, UnavailableError
from lorestone.core.vault import SyncReport
from lorestone.runtime import Runtime
from lorestone.store import books
from lorestone.store import vaults as stored_vaults
from lorestone.store.database import era
from lorestone.store.vaults import VaultRecord
from lorestone.vault import linked, source, sync
from lorestone.vault.source import Listing

_FIRST_SECONDS = 2.0
_MOST_SECONDS = 120.0

Notify = Callable[[str], None]

_TICK_SECONDS = 0.4
_CLOSING_SECONDS = 3
_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Backoff:
    """Times are those of `time.monotonic`. Asking changes nothing."""

    _pause: float = 0
    _until: float = 0

    def allows(self, moment: float) -> bool:
        return moment >= self._until

    def is_tripped(self) -> bool:
        return self._pause > 0

    def failed(self, moment: float) -> None:
        self._pause = min(2 * self._pause or _FIRST_SECONDS, _MOST_SECONDS)
        self._until = moment + self._pause

    def succeeded(self) -> None:
        self._pause = self._until = 0


@contextmanager
def keeping_vaults(runtime: Runtime, notify: Notify | None = None) -> Iterator[None]:
    """Until the block ends, with vaults that are added meanwhile. Notices go to `notify`, else to the log."""
    stop = threading.Event()
    thread = threading.Thread(
        target=_watch_all, args=(runtime, notify or _log.warning, stop), name="lorestone-vaults", daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class VaultWatcher:
    """Decides when one vault is due, and tells of each thing once."""

    def __init__(self, runtime: Runtime, book_id: str, notify: Notify) -> None:
        self._runtime = runtime
        self._book_id = book_id
        self._notify = notify
        self._backoff = Backoff()
        self._change = -1
        self._looked: float | None = None
        self._listing: Listing | None = None
        self._failing = False
        self._told: set[str] = set()

    def tick(self, moment: float) -> None:
        """`moment` is on the monotonic clock."""
        if not self._backoff.allows(moment):
            return
        vault = self._runtime.cached("vaults", stored_vaults.every).get(self._book_id)
        if vault is None:
            return
        change = self._runtime.database.last_change()
        if era(change) != era(self._change):
            # The codex was replaced, and with it all that is known of the notes.
            self._listing = self._looked = None
        try:
            look = self._is_due(vault, moment)
            if look or change != self._change:
                report = linked.sync(self._runtime, self._book_id, look=look)
                self._change, self._looked = change, moment if look else self._looked
                self._tell_of(report, looked=look)
        except LorestoneError as error:
            self._listing, self._failing = None, True
            self._tell([f"{self._name()} keeps its last state. {error}"])
            # Looking at a folder costs nothing, and its return should show at once.
            if source.is_remote(vault.location) or not isinstance(error, UnavailableError):
                self._backoff.failed(moment)

    def _is_due(self, vault: VaultRecord, moment: float) -> bool:
        if source.is_remote(vault.location):
            interval = self._runtime.settings().vaults.interval
            waited = self._looked is None or moment - self._looked >= interval
            return self._backoff.is_tripped() or (interval > 0 and waited)
        # Polled, since events don't cross network shares, containers or WSL.
        before = self._listing
        try:
            self._listing = sync.look_at(vault)
        except UnavailableError:
            self._listing = None
        return self._listing is None or self._listing != before

    def _tell_of(self, report: SyncReport, *, looked: bool) -> None:
        self._backoff.succeeded()
        standing = [f"{report.vault}: {warning}" for warning in report.warnings] + [
            f"{report.vault}: {title} was changed both here and in Obsidian. See `lorestone vault conflicts`."
            for title in report.conflicts
        ]
        if self._failing and looked:
            self._failing = False
            self._notify(f"{report.vault} is in step again.")
        report.conflicts = []
        if report.notice:
            self._notify(f"{report.vault}: {report.notice}")
        self._tell(standing)

    def _tell(self, standing: list[str]) -> None:
        for notice in standing:
            if notice not in self._told:
                self._notify(notice)
        self._told = set(standing)

    def _name(self) -> str:
        return self._runtime.cached(("book", self._book_id), lambda each: books.get(each, self._book_id)).name


def _watch_all(runtime: Runtime, notify: Notify, stop: threading.Event) -> None:
    """A thread for each vault, so that one that hangs holds up no other."""
    threads: dict[str, threading.Thread] = {}
    while not stop.is_set():
        try:
            for book_id in runtime.cached("vaults", stored_vaults.every).keys() - threads.keys():
                watcher = VaultWatcher(runtime, book_id, notify)
                threads[book_id] = threading.Thread(target=_watch, args=(watcher, stop), daemon=True)
                threads[book_id].start()
        except LorestoneError as error:
            _log.debug("The vaults can't be listed: %s", error)
        stop.wait(_TICK_SECONDS)
    for thread in threads.values():
        thread.join(_CLOSING_SECONDS)


def _watch(watcher: VaultWatcher, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            watcher.tick(time.monotonic())
        except Exception:
            if not stop.is_set():
                _log.exception("A vault's sync failed.")
            stop.wait(60)
        stop.wait(_TICK_SECONDS)
