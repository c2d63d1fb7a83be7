"""The parts of an index that share one language: its analyser, words, names and cut texts.

Words and names take longest to work out, so a large campaign's are stored in the codex. Entries are known
there by a fingerprint, and any that doesn't match is read afresh: a stored lexicon can be old, never wrong.
"""

import hashlib
import logging
import unicodedata
from collections.abc import Mapping

import numpy as np
import Stemmer

from lorestone.core.entry import Entry
from lorestone.core.tracker import searched_text
from lorestone.index.arrays import Packed, from_bytes, pack_texts, to_bytes, unpack_texts
from lorestone.index.corpus import Cut, Series
from lorestone.index.index import Index
from lorestone.index.keys import fold
from lorestone.index.languages import latin_language
from lorestone.index.names import NameIndex
from lorestone.index.words import Analyser, WordIndex, searchable_text
from lorestone.store import lexicons

# Raise the first number when words or names would come out differently. A test notices.
MAKER = f"2, stemmer {Stemmer.version()}, Unicode {unicodedata.unidata_version}"
# Fewer entries are read in less time than the embedder takes to load.
FEWEST_STORED = 1000

_SAMPLE = 40
_log = logging.getLogger(__name__)


class Lexicon:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._sample_size = 0
        self.series = Series(index.positions)
        self._start("english")

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        # A book that starts with one entry may not have shown its language yet.
        if len(self._index) < _SAMPLE or len(self._index) > 1.5 * self._sample_size:
            self._sample_size = len(self._index)
            sample = self._index.entries[:: max(1, len(self._index) // _SAMPLE)]
            language = latin_language(fold(entry.content[:500]) for entry in sample if entry)
            if language != self.analyser.language:
                self._start(language)
                changed = dict(enumerate(self._index.entries))
        if not (len(changed) == len(self._index) >= FEWEST_STORED and self._restore()):
            self.words.update(changed)
            self.names.update(changed)
        self.series.update(changed)
        for slot in self.cuts.keys() & changed.keys():
            del self.cuts[slot]

    def as_bytes(self) -> bytes:
        words = self.words.packed()
        # The vocabulary has the chats' words too, and those of text that is gone.
        kept = words["holders"] > 0
        kept[: self.analyser.everyday] = True
        vocabulary = [
            term for term, used in zip(self.analyser.vocabulary, kept.tolist(), strict=True) if used
        ]
        own: Packed = {
            "language": pack_texts([self.analyser.language]),
            "vocabulary": pack_texts(vocabulary),
            "fingerprints": np.array([_fingerprint(entry) for entry in self._index.entries], np.uint64),
            "holders": words["holders"][kept],
        }
        return to_bytes({**words, **self.names.packed(np.maximum(np.cumsum(kept) - 1, 0)), **own})

    def _restore(self) -> bool:
        """Whether words and names could be had from the codex, with every entry as it is now."""
        with self._index.database.read() as connection:
            data = lexicons.load(connection, self._index.campaign_id, MAKER)
        if data is None:
            return False
        self._start(self.analyser.language)
        try:
            packed = from_bytes(data)
            if unpack_texts(packed["language"]) != [self.analyser.language]:
                return False
            self._unpack(packed)
        except Exception as error:
            # Damaged bytes raise errors of many kinds, and nothing is lost with them.
            _log.warning("The stored word index is damaged (%r), so the entries are read instead.", error)
            self._start(self.analyser.language)
            return False
        return True

    def _unpack(self, packed: Packed) -> None:
        present = self._index.entries
        slots = {_fingerprint(entry): slot for slot, entry in enumerate(present) if entry}
        # For each stored slot, the one that its entry has now, or -1.
        moved = np.array([slots.pop(each, -1) for each in packed["fingerprints"].tolist()], np.int32)
        unread = set(slots.values())
        vocabulary = unpack_texts(packed["vocabulary"])
        self.analyser.vocabulary = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        self.words.restore(packed, moved, present, unread)
        self.names.restore(packed, moved, present)
        self.names.update({slot: present[slot] for slot in sorted(unread)})

    def _start(self, language: str) -> None:
        self.analyser = Analyser(language)
        self.words = WordIndex(self.analyser, searchable_text)
        self.names = NameIndex(self.analyser, self.words)
        self.cuts: dict[int, Cut] = {}


def lexicon_of(index: Index) -> Lexicon:
    return index.part(Lexicon, lambda: Lexicon(index))


def _fingerprint(entry: Entry | None) -> int:
    """Of all that its words and names are worked out from."""
    if entry is None:
        return 0
    lists = f"{len(entry.keys)} {len(entry.aliases)} {entry.rules.case_sensitive}"
    texts = (
        entry.id,
        lists,
        entry.title,
        entry.summary,
        searched_text(entry),
        *entry.keys,
        *entry.aliases,
        *entry.tags,
    )
    return int.from_bytes(hashlib.sha256("\x00".join(texts).encode("utf-8", "replace")).digest()[:8])
