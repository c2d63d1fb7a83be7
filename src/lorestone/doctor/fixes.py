"""Making fixes, and taking them back."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import Field
from sqlalchemy import Connection

from lorestone.core.change import Change
from lorestone.core.doctor import Undone
from lorestone.core.entry import Frozen, fields_of
from lorestone.core.errors import ForbiddenError, NotFoundError
from lorestone.core.view import View, check_writable
from lorestone.doctor.definition import Fault, Rework
from lorestone.lore.writes import Write, writing
from lorestone.runtime import Runtime
from lorestone.store import books, entries, repairs
from lorestone.store.entries import Origin
from lorestone.store.repairs import Mend, Mended


class _Fix(Frozen):
    """What one fix did."""

    what: str
    # Empty for a fix of the whole codex, which belongs to the campaign whose checkup made it, if any.
    campaign_id: str
    asked_in: str | None = None
    rows: list[Mended] = Field(default_factory=list)
    # Each as its entry's id, and its fields before and after.
    revisions: list[tuple[str, dict[str, Any], dict[str, Any]]] = Field(default_factory=list)


class Fixes:
    """One run of fixes, which one `undo` takes back."""

    def __init__(self, runtime: Runtime, asked_in: str | None) -> None:
        self._runtime = runtime
        self._asked_in = asked_in
        self._number: int | None = None

    def give(self, check: str, view: View, faults: Sequence[Fault]) -> None:
        campaign_id, origin = view.campaign_id, Origin("person", f"doctor: {check}")
        records = list[_Fix]()
        with writing(self._runtime) as write:
            for fault in faults:
                if not isinstance(fault.fix, Rework):
                    records.append(record := _Fix(what=f"{check}: {fault.subject}", campaign_id=campaign_id))
                    for step in fault.fix:
                        if isinstance(step, Mend):
                            record.rows.append(repairs.apply(write.connection, step))
                        else:
                            _revise(write, view, step, origin, record)
            self._keep(write.connection, records)
        for fault in faults:
            if isinstance(fault.fix, Rework):
                self._rework(fault.fix, _Fix(what=f"{check}: {fault.subject}", campaign_id=campaign_id))
        self._runtime.forget_derived()

    def _rework(self, rework: Rework, record: _Fix) -> None:
        if rework.book_id is None:
            rework.run()
            return
        before = self._runtime.read(repairs.tree_of, rework.book_id)
        rework.run()
        with self._runtime.database.write() as connection:
            record.rows.extend(repairs.between(before, repairs.tree_of(connection, rework.book_id)))
            self._keep(connection, [record])

    def _keep(self, connection: Connection, records: Sequence[_Fix]) -> None:
        if records:
            steps = [each.model_dump(mode="json") | {"asked_in": self._asked_in} for each in records]
            self._number = repairs.keep(connection, self._number, steps)


def can_undo(runtime: Runtime, scope: str | None) -> bool:
    return runtime.read(repairs.any_kept, partial(_belongs_to, scope))


def _belongs_to(scope: str | None, step: dict[str, Any]) -> bool:
    return scope in (None, step["campaign_id"] or step.get("asked_in"))


def undo(runtime: Runtime, scope: str | None) -> Undone:
    """The latest run, or a campaign's part of its latest. A fix whose subject has changed since stays."""
    report, origin = Undone(), Origin("person", "doctor: undone")
    with writing(runtime) as write:
        connection = write.connection
        records = [_Fix.model_validate(each) for each in repairs.pop(connection, partial(_belongs_to, scope))]
        if not records:
            raise NotFoundError("The doctor has no fix left to undo.")
        for record in reversed(records):
            if not _is_untouched(connection, record):
                report.kept.append(record.what)
                continue
            for row in reversed(record.rows):
                repairs.revert(connection, row)
            changes = [Change(entry_id=entry_id, fields=before) for entry_id, before, _ in record.revisions]
            write.apply(View(record.campaign_id), changes, origin)
            report.undone.append(record.what)
    runtime.forget_derived()
    return report


def _revise(write: Write, view: View, change: Change, origin: Origin, record: _Fix) -> None:
    before = fields_of(entries.get(write.connection, View(view.campaign_id), change.entry_id or ""))
    [entry] = write.apply(view, [change], origin)
    was, now = ({name: each[name] for name in change.fields} for each in (before, fields_of(entry)))
    record.revisions.append((entry.id, was, now))


def _is_untouched(connection: Connection, record: _Fix) -> bool:
    for entry_id, _, after in record.revisions:
        try:
            entry = entries.get(connection, View(record.campaign_id), entry_id)
            check_writable(books.get(connection, entry.book_id))
        except (NotFoundError, ForbiddenError):
            return False
        if fields_of(entry) | after != fields_of(entry):
            return False
    return all(repairs.can_revert(connection, row) for row in record.rows)
