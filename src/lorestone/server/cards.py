"""Entries made ready for a page: their text as HTML, and their links as addresses."""

from collections.abc import Sequence
from urllib.parse import quote

from lorestone.browse import catalogue
from lorestone.browse.catalogue import EntryPage
from lorestone.core.book import CampaignRecord
from lorestone.core.entry import Entry, Frozen
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import full_text
from lorestone.lore import library
from lorestone.runtime import Runtime
from lorestone.server import markdown
from lorestone.vault import linked

_CHARACTERS_ON_A_CARD = 1200


class Card(Frozen):
    entry: Entry
    label: str
    html: str
    tokens: int
    # Each title, with its entry's address if it has one.
    links: list[tuple[str, str | None]]
    note_link: str | None
    relevance: float | None
    reasons: list[str]
    writable: bool
    provisional: bool


class CardMaker:
    """Prints the cards of one campaign."""

    def __init__(self, runtime: Runtime, campaign: CampaignRecord) -> None:
        self.entries = catalogue.standing(runtime, campaign.id)
        self._runtime = runtime
        self._campaign = campaign
        self._ids = catalogue.ids_by_name(self.entries)
        self._remote_images = runtime.settings().web.remote_images

    def html(self, text: str) -> str:
        return markdown.render(text, self._address, remote_images=self._remote_images)

    def cards(self, found: Sequence[EntryPage], *, whole: bool = False) -> list[Card]:
        """Unless they are `whole`, their text is cut to what a card has room for."""
        note_links = linked.note_links(self._runtime, [each.entry for each in found])
        read_only = {book.id for book in library.every(self._runtime) if book.permission == "read-only"}
        provisional = catalogue.provisional(self._runtime, self._campaign.id)
        cards = []
        for each in found:
            entry = each.entry
            text = full_text(entry)
            cards.append(
                Card(
                    entry=entry.model_copy(update={"extras": {}}),
                    label=entry.label,
                    html=self.html(text if whole else text[:_CHARACTERS_ON_A_CARD]),
                    tokens=estimate_tokens(text),
                    links=[(title, self._address(title)) for title in entry.links],
                    note_link=note_links.get(entry.id),
                    relevance=each.relevance,
                    reasons=list(each.reasons),
                    writable=entry.book_id not in read_only,
                    provisional=entry.id in provisional,
                )
            )
        return cards

    def _address(self, name: str) -> str | None:
        entry_id = self._ids.get(name.strip().casefold())
        return entry_id and f"/c/{quote(self._campaign.name, safe='')}/entry?id={quote(entry_id, safe='')}"
