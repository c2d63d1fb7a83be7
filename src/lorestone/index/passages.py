"""Long texts are embedded in pieces, since one vector blurs all that a page says."""

import hashlib
import math
import re

from lorestone.core.entry import Entry
from lorestone.core.text import split_decorators, well_formed

_SENTENCE = re.compile(r".+?(?:[.!?…][\"'”’*)]*\s+|[。！？\n]\s*|$)", re.DOTALL)
_DATE_OR_NUMBER = re.compile(r"\b\d\d?\b.*\b\d{4}\b|\b\d{4}[-/.]\d|^[\W\d]+$")
# In bytes of UTF-8, which track a model's tokens across scripts better than characters do.
_ENTRY_PIECE = 700
_MOST_ENTRY_PIECES = 16
_MESSAGE_PIECE = 400
_MOST_MESSAGE_PIECES = 4


def digest(entry: Entry) -> str:
    """Names the text that an entry's vectors are made from. Change the prefix when the cutting changes."""
    text = "\x00".join(("1", _heading(entry), entry.summary, entry.content))
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=12).hexdigest()


def entry_pieces(entry: Entry) -> list[str]:
    heading, body = _heading(entry), split_decorators(entry.content)[1]
    pieces = [entry.summary] if entry.summary.strip() else []
    pieces += _cut(body, _ENTRY_PIECE)[:_MOST_ENTRY_PIECES]
    return [well_formed(f"{heading}: {piece}" if heading else piece) for piece in pieces or [""]]


def message_pieces(text: str) -> list[str]:
    """Of a very long message, the opening and the end, where the story now stands."""
    text = well_formed(text).strip()
    # The last paragraph of a long message tends to be its point.
    head, _, last = text.rpartition("\n")
    parts = [head, last] if len(head) > _MESSAGE_PIECE and len(last) > 30 else [text]
    pieces = [piece for part in parts for piece in _cut(part, _MESSAGE_PIECE)]
    return pieces if len(pieces) <= _MOST_MESSAGE_PIECES else [pieces[0], *pieces[1 - _MOST_MESSAGE_PIECES :]]


def is_date_or_number(title: str) -> bool:
    return _DATE_OR_NUMBER.search(title) is not None


def _heading(entry: Entry) -> str:
    title = entry.title.strip() or next(iter(entry.keys), "")
    # A date or a number as a title says nothing of the meaning, and makes its entries look alike.
    return "" if is_date_or_number(title) else title


def _cut(text: str, size: int) -> list[str]:
    """Pieces of about equal size, cut between sentences."""
    text = text.strip()
    total = len(text.encode("utf-8", "replace"))
    if total <= size:
        return [text] if text else []
    length = len(text) / math.ceil(total / size)
    pieces = [""]
    for sentence in _SENTENCE.findall(text):
        if pieces[-1] and len(pieces[-1]) + len(sentence) / 2 > length:
            pieces.append("")
        pieces[-1] += sentence
        while len(pieces[-1]) > 1.5 * length:
            whole = pieces.pop()
            at = whole.rfind(" ", int(length / 2), int(length)) + 1 or int(length)
            pieces += [whole[:at], whole[at:]]
    return [piece.strip() for piece in pieces if piece.strip()]
