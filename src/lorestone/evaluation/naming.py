"""Which entries a chat's messages name. It stands in for labels, and is the same for every mode."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lorestone.index.keys import NATURAL, KeyIndex, fold
from lorestone.index.passages import is_date_or_number
from lorestone.recall.context import Context
from lorestone.recall.scan import Matcher

# In fewer messages than this, no key can be told to be everywhere.
_FEWEST_MESSAGES = 10


class Key(NamedTuple):
    entry_id: str
    text: str


class NamedEntries:
    """Of the entries that a topic can call for: not constants, switches, or hidden or empty ones."""

    def __init__(self, context: Context) -> None:
        self._context = context
        usable = context.index.usable()
        self._topics = {
            slot: entry
            for slot, entry in enumerate(context.index.entries)
            if entry and usable[slot] and entry.content.strip()
            if not (entry.rules.constant or slot in context.traits.switches)
        }
        self.entries = {entry.id: entry for entry in self._topics.values()}
        self._titles = KeyIndex(NATURAL)
        self._titles.update(
            {
                slot: entry.model_copy(update={"keys": [entry.title], "aliases": []})
                for slot, entry in self._topics.items()
                if not is_date_or_number(entry.title)
            }
        )

    def keys_in(self, text: str) -> set[Key]:
        """The keys that would set their entries off."""
        keys, matcher = self._context.keys, Matcher(self._context)
        texts = [keys.read(text)]
        entries = filter(None, map(self._topics.get, keys.owners(texts[0]) | keys.irregular))
        return {
            Key(entry.id, key)
            for entry in entries
            for key in (*entry.keys, *entry.aliases)
            if matcher.count(key, entry, texts) and not matcher.objection(entry, texts)
        }

    def named(self, texts: Sequence[str], keys: Sequence[set[Key]]) -> list[frozenset[str]]:
        """The ids that each text names, by title or by one of its `keys`."""
        counts = Counter(key for found in keys for key in found)
        # A key that is in most messages, and is no word of its entry's title, is a common word and no name.
        common = {
            key
            for key, count in counts.items()
            if count > max(len(texts), _FEWEST_MESSAGES) / 2 and not self._is_of_title(key)
        }
        return [
            frozenset(key.entry_id for key in found - common) | self._titled(text)
            for text, found in zip(texts, keys, strict=True)
        ]

    def _is_of_title(self, key: Key) -> bool:
        words, title = fold(key.text).split(), fold(self.entries[key.entry_id].label).split()
        return set(words) <= set(title) and not set(words) <= self._context.lexicon.analyser.common

    def _titled(self, text: str) -> set[str]:
        return {self._topics[slot].id for slot in self._titles.owners(self._titles.read(text), alone=True)}
