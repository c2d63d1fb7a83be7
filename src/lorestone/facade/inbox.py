"""The facade of a campaign's inbox."""

from collections.abc import Iterable, Mapping
from typing import Any

from lorestone.core.inbox import InboxItem, InboxReport
from lorestone.core.view import View
from lorestone.inbox import decisions, queue
from lorestone.runtime import Runtime


class Inbox:
    """What waits for your yes. Get it from `Campaign.inbox`. An id may be cut short while it is unique."""

    def __init__(self, runtime: Runtime, view: View) -> None:
        self._runtime = runtime
        self._view = view
        self._campaign_id = view.campaign_id

    def items(self, *, state: str = "open", kind: str | None = None) -> list[InboxItem]:
        """The most urgent first."""
        every = queue.items(self._runtime, self._campaign_id, state=state, kind=kind)
        return [each for each in every if self._view.has_reached(each.as_of)]

    def item(self, item_id: str) -> InboxItem:
        return queue.item(self._runtime, self._view, item_id)

    def accept(self, item_id: str, *, version: str | None = None) -> InboxItem:
        """Make its changes. Raises `ConflictError` if an entry has changed, or the item since `version`."""
        return decisions.accept(self._runtime, self._campaign_id, item_id, version)

    def reject(self, item_id: str) -> InboxItem:
        """The same idea doesn't come back."""
        return decisions.reject(self._runtime, self._campaign_id, item_id)

    def reopen(self, item_id: str) -> InboxItem:
        """Take back a rejection, or an acceptance with what it wrote."""
        return self.reopen_all([item_id])[0]

    def edit(self, item_id: str, *, change: int = 0, rebase: bool = False, **fields: Any) -> InboxItem:
        """Set fields of the entry that it would write. `rebase` works it out again, to end a conflict."""
        return decisions.edit(self._runtime, self._campaign_id, item_id, fields, change=change, rebase=rebase)

    def accept_all(
        self, item_ids: Iterable[str], *, versions: Mapping[str, str] | None = None
    ) -> InboxReport:
        """`versions` are by id. `reopen_all` undoes it."""
        return decisions.each_of(lambda each: self.accept(each, version=(versions or {}).get(each)), item_ids)

    def reopen_all(self, item_ids: Iterable[str]) -> list[InboxItem]:
        """All of them or none. Raises `ConflictError` if what one wrote has been changed since."""
        return decisions.reopen(self._runtime, self._campaign_id, item_ids)

    def reject_all(self, item_ids: Iterable[str]) -> InboxReport:
        return decisions.each_of(self.reject, item_ids)
