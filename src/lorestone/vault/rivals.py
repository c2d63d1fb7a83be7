"""Notes of one title in several vaults, and what the setting `vaults.conflicts` makes of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorestone.core.entry import Lore, fields_of, nest
from lorestone.store.vaults import NoteRecord


class RivalNote(NamedTuple):
    # Its entry is switched off, for another vault's.
    yields: bool = False
    # Other vaults' notes whose text its entry takes in.
    joined: tuple[NoteRecord, ...] = ()


def standings(
    mode: str, vaults: Iterable[tuple[frozenset[str], Iterable[NoteRecord]]]
) -> dict[tuple[str, str], RivalNote]:
    """By book and path, from each vault's campaigns and notes, the first vault first.

    Only vaults of the very same campaigns compete, and only public notes: else lore would vanish from one
    campaign or leak into another, and a draft could be merged into what the writer reads.
    """
    by_title: dict[tuple[frozenset[str], str], list[NoteRecord]] = defaultdict(list)
    for campaigns, notes in vaults if mode != "all" else ():
        for note in notes:
            if note.card and note.card["public"] and not note.gone:
                by_title[campaigns, note.card["title"].casefold()].append(note)
    found: dict[tuple[str, str], RivalNote] = {}
    for notes in by_title.values():
        winner = notes[-1 if mode == "last" else 0]
        losers = tuple(note for note in notes if note.book_id != winner.book_id)
        found |= {(note.book_id, note.path): RivalNote(yields=True) for note in losers}
        if losers and mode == "merge":
            found[winner.book_id, winner.path] = RivalNote(joined=losers)
    return found


def merged(first: Lore, others: Sequence[Lore]) -> Lore:
    """Lists are united, texts joined by a rule, and a flag is on if any is. The rest is the first's."""
    fields = fields_of(first)
    for other in map(fields_of, others):
        for name, value in other.items():
            if isinstance(value, list):
                fields[name] = list(dict.fromkeys([*fields[name], *value]))
            elif value is True:
                fields[name] = True
    texts = dict.fromkeys(lore.content for lore in (first, *others) if lore.content)
    return Lore.model_validate(nest(fields | {"content": "\n\n---\n\n".join(texts)}))
