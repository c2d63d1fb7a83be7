"""The facade of a campaign's librarian."""

from typing import Any

from lorestone.authoring import librarian
from lorestone.core.authoring import Conversation
from lorestone.core.entry import Entry
from lorestone.core.view import View
from lorestone.runtime import Runtime


class Librarian:
    """An agent that helps to write entries. Get it from `Campaign.librarian`. An id may be cut short."""

    def __init__(self, runtime: Runtime, view: View) -> None:
        self._runtime = runtime
        self._view = view
        self._campaign_id = view.campaign_id

    def begin(
        self, *, item_id: str | None = None, entry: str | None = None, chat_id: str | None = None
    ) -> Conversation:
        """A new conversation: about an inbox item, an entry, or nothing yet."""
        return librarian.begin(self._runtime, self._view, item_id=item_id, entry=entry, chat_id=chat_id)

    def conversations(self, *, deleted: bool = False) -> list[Conversation]:
        """The latest first."""
        return librarian.every(self._runtime, self._view, deleted=deleted)

    def conversation(self, conversation_id: str) -> Conversation:
        return librarian.get(self._runtime, self._view, conversation_id)

    def say(self, conversation_id: str, message: str) -> Conversation:
        """Returns when it has answered. The answer is the last of `messages`."""
        return librarian.say(self._runtime, self._campaign_id, self.conversation(conversation_id).id, message)

    def edit(self, conversation_id: str, *, rebase: bool = False, **fields: Any) -> Conversation:
        """Set fields of the draft. `rebase` ends a conflict with its entry in the draft's favour."""
        return librarian.edit(
            self._runtime, self._campaign_id, self.conversation(conversation_id).id, fields, rebase=rebase
        )

    def save(self, conversation_id: str, *, book: str | None = None) -> Entry:
        """Write the draft, and close its inbox item. Raises `ConflictError` if its entry has changed."""
        return librarian.save(self._runtime, self._campaign_id, self.conversation(conversation_id).id, book)

    def delete(self, conversation_id: str) -> None:
        """With its draft. What was saved stays. `restore` undoes it."""
        librarian.remove(self._runtime, self._campaign_id, conversation_id)

    def restore(self, conversation_id: str) -> Conversation:
        return librarian.restore(self._runtime, self._campaign_id, conversation_id)
