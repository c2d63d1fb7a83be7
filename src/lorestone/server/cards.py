"""Entries made ready for a page: their text as HTML, their links as addresses, and two versions compared."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal
from urllib.parse import quote

from lorestone.browse import catalogue
from lorestone.browse.catalogue import ListedEntry
from lorestone.core.book import CampaignRecord
from lorestone.core.entry import Entry, Frozen
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import full_text
from lorestone.core.view import View
from lorestone.index.passages import place_of
from lorestone.lore import books
from lorestone.memory import playthroughs
from lorestone.runtime import Runtime
from lorestone.server import markdown
from lorestone.vault import linked

_CHARACTERS_ON_A_CARD = 1200
Run = tuple[Literal["kept", "went", "came"], str]

# Scripts that put no space between words are compared letter by letter.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]+ ?|\s+|.", re.DOTALL)
# The comparison is quadratic, so longer texts go line by line.
_MOST_WORDS = 4000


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
    # Where it stands in its document.
    place: str
    writable: bool
    provisional: bool
    # Whether it differs from canon, where playthroughs are kept apart.
    unlike_canon: Literal["new", "changed"] | None


class CardMaker:
    """Prints the cards of one campaign."""

    def __init__(self, runtime: Runtime, campaign: CampaignRecord, view: View | None = None) -> None:
        self._view = view or View(campaign.id)
        self.entries = catalogue.standing(runtime, self._view)
        self._runtime = runtime
        self._campaign = campaign
        self._ids = catalogue.ids_by_name(self.entries)
        self._remote_images = runtime.settings().web.remote_images

    def html(self, text: str) -> str:
        return markdown.render(text, self._address, remote_images=self._remote_images)

    def cards(self, found: Sequence[ListedEntry], *, whole: bool = False) -> list[Card]:
        """Unless they are `whole`, their text is cut to what a card has room for."""
        note_links = linked.note_links(self._runtime, [each.entry for each in found])
        read_only = {book.id for book in books.every(self._runtime) if book.permission == "read-only"}
        provisional = catalogue.provisional(self._runtime, self._campaign.id)
        apart = self._runtime.settings(self._campaign.id).memory.keeps_chats_apart
        shown = {each.entry.id for each in found}
        differing = self._runtime.read(playthroughs.remembered, self._view, shown) if apart else []
        canon = {each.entry.id: each.canon for each in differing}
        cards = []
        for each in found:
            entry = each.entry
            text = full_text(entry)
            start = f"… {each.passage}" if each.passage else text
            cards.append(
                Card(
                    entry=entry.model_copy(update={"extras": {}}),
                    label=entry.label,
                    html=self.html(text if whole else start[:_CHARACTERS_ON_A_CARD]),
                    tokens=estimate_tokens(text),
                    links=[(title, self._address(title)) for title in entry.links],
                    note_link=note_links.get(entry.id),
                    relevance=each.relevance,
                    reasons=list(each.reasons),
                    place=each.place or place_of(entry),
                    writable=entry.book_id not in read_only,
                    provisional=entry.id in provisional and (not self._view.alone or entry.id in canon),
                    unlike_canon=("changed" if canon[entry.id] else "new") if entry.id in canon else None,
                )
            )
        return cards

    def _address(self, name: str) -> str | None:
        entry_id = self._ids.get(name.strip().casefold())
        return entry_id and f"/c/{quote(self._campaign.name, safe='')}/entry?id={quote(entry_id, safe='')}"


def differences(before: str, after: str) -> list[Run]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if max(len(old), len(new)) > _MOST_WORDS:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    runs: list[Run] = []
    for fate, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        went, came = "".join(old[start:end]), "".join(new[new_start:new_end])
        runs += [("kept", went)] if fate == "equal" else [("went", went), ("came", came)]
    return [run for run in runs if run[1]]
