"""Cutting entries and messages into passages, which recall ranks, and the latest messages into cues."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from lorestone.core.entry import DOCUMENT, Lore
from lorestone.core.text import split_decorators, well_formed, without_comments
from lorestone.core.tracker import searched_text
from lorestone.index.languages import ASKS_WITHOUT_A_MARK

# A full stop before a small letter or after a title ends no sentence. The set comes first, for speed.
_SENTENCE_END = re.compile(
    r"""[.!?…。！？\n] (?:
        (?<=\n) \s*
      | (?<=[。！？]) [」』”]* \s*
      | (?<!\bMr\.) (?<!\bMrs\.) (?<!\bMs\.) (?<!\bDr\.) (?<!\bSt\.) ["'”’»*_)\]]* \s+ (?![a-zа-яё\s])
    )""",
    re.VERBOSE,
)
_HEADING = re.compile(r"(#{1,6}) +\S.*|\*\*[^*\n.!?]{1,60}\*\*:?")
_SPEAKER = re.compile(r"^([^\W\da-z][\w'’.-]*(?: [^\W\da-z][\w'’.-]*){0,2}): ", re.MULTILINE)
_DATE_OR_NUMBER = re.compile(r"\b\d\d?\b.*\b\d{4}\b|\b\d{4}[-/.]\d|^[\W\d]+$")

NOT_AN_ENTRY = "message "
# In characters of an alphabet.
_PASSAGE, _STUB, _LONGEST_SENTENCE = 280, 70, 600
_SHORTEST_CUE, _MOST_CUES = 24, 15
# Of a longer message, cues come from the opening and the end, where the story now stands.
_CUES_FROM_OPENING, _CUES_FROM_END = 500, 3000


class Text(NamedTuple):
    """An entry or a message, as passages are cut from it."""

    body: str
    title: str = ""
    speaker: str = ""
    summary: str = ""

    def pieces(self) -> list[str]:
        """What is embedded: each passage under its headings, and last the summary."""
        # A date or a number as a title says nothing of the meaning, and makes its entries look alike.
        title = self.speaker or ("" if is_date_or_number(self.title) else self.title)
        found = [
            (
                ", ".join(filter(None, (title, *(each.strip("#*: ") for each in headings)))),
                self.body[start:end],
            )
            for start, end, headings in cut(self.body)
        ]
        found += [(title, self.summary)] if self.summary.strip() else []
        return [well_formed(f"{heading}: {piece}" if heading else piece) for heading, piece in found]


class Span(NamedTuple):
    """Where a passage stands in its text."""

    start: int
    end: int
    # The lines of the headings above it, the outermost first.
    headings: tuple[str, ...] = ()


def text_of(entry: Lore) -> Text:
    body = without_comments(split_decorators(searched_text(entry))[1])
    return Text(body, entry.title.strip() or next(iter(entry.keys), ""), summary=entry.summary)


def digest(entry: Lore) -> str:
    """Names the text that an entry's vectors are made from. Change the prefix when the cutting changes."""
    title = entry.title.strip() or next(iter(entry.keys), "")
    text = "\x00".join(("2", title, entry.summary, searched_text(entry)))
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=12).hexdigest()


def place_of(entry: Lore, parts: Iterable[str] = ()) -> str:
    """Where these parts of an entry, or all of it, stand in its document: their pages, else its chapter."""
    if not isinstance(where := entry.extras.get(DOCUMENT), dict):
        return ""
    text = entry.content
    found = [(start, start + len(part)) for part in parts if part and (start := text.find(part)) >= 0]
    stretches = list(_pages(text, where.get("pages")))
    labels = [
        label
        for label, opening, closing in stretches
        if label and any(start < closing and opening < end for start, end in found or [(0, len(text))])
    ]
    return _cited(labels) if labels else str(where.get("chapter", ""))


def _pages(text: str, pages: object) -> Iterator[tuple[str, int, int]]:
    """Each label, and the stretch of the text that it has. A page whose first words were edited has none."""
    starts: list[tuple[str, int]] = []
    for page in pages if isinstance(pages, list) else ():
        match page:
            case [str(label), str(words)] if (start := text.find(words, starts[-1][1] if starts else 0)) >= 0:
                starts.append((label, start))
    return ((label, start, end) for (label, start), (_, end) in pairwise([*starts, ("", len(text))]))


def _cited(labels: list[str]) -> str:
    """As `p. 3`, or `pp. 3–5, 9`."""
    ordered = sorted(dict.fromkeys(labels), key=lambda label: int(label) if label.isdecimal() else 0)
    runs: list[list[str]] = []
    for before, label in pairwise(["", *ordered]):
        if not (before.isdecimal() and label == str(int(before) + 1)):
            runs.append([])
        runs[-1].append(label)
    spelt = ", ".join("–".join(dict.fromkeys((run[0], run[-1]))) for run in runs)
    return f"{'pp.' if len(ordered) > 1 else 'p.'} {spelt}"


def message_digest(text: str) -> str:
    return NOT_AN_ENTRY + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


def cut(text: str) -> list[Span]:
    """At least one passage. Each is whole sentences under one heading, and no word is left out."""
    scale = _density(text)
    spans: list[Span] = []
    above: list[tuple[int, str]] = []
    is_open = False
    for start, end in _sentences(text, int(_LONGEST_SENTENCE / scale)):
        if text[start] in "#*" and (heading := _heading_at(text, start, end)):
            above = [*(each for each in above if each[0] < heading[0]), heading]
            is_open = False
        elif is_open and _takes(spans[-1], text, start, end, scale):
            spans[-1] = spans[-1]._replace(end=end)
        else:
            spans.append(Span(start, end, tuple(line for _, line in above)))
            is_open = True
    return spans or [Span(0, len(text))]


@lru_cache(maxsize=1024)
def cues(message: str) -> tuple[str, ...]:
    """Its sentences, the shortest joined to their neighbours. Who speaks is no topic, and is left out."""
    text = well_formed(_SPEAKER.sub("", message).strip() or message)
    scale = _density(text)
    opening, end = int(_CUES_FROM_OPENING / scale), int(_CUES_FROM_END / scale)
    text = text if len(text) <= opening + end else f"{text[:opening]}\n{text[-end:]}"
    found = [text[start:end] for start, end in _sentences(text, int(_PASSAGE / scale))] or [""]
    while len(found) > 1:
        # A question keeps to itself for as long as it can.
        sizes = [len(each) * scale + _PASSAGE * wants_an_answer(each) for each in found]
        joined = [first + second for first, second in pairwise(sizes)]
        slight = [
            n for n, size in enumerate(joined) if size < _PASSAGE and min(sizes[n : n + 2]) < _SHORTEST_CUE
        ]
        if not slight and len(found) <= _MOST_CUES:
            break
        at = min(slight or range(len(joined)), key=joined.__getitem__)
        found[at : at + 2] = [f"{found[at]} {found[at + 1]}"]
    return tuple(found)


def cues_by_passage(message: str) -> list[list[float]] | None:
    """The share of each cue that stands in each passage. `None` if the cues leave some of the message out."""
    stops = [0, *(span.end for span in cut(message))]
    passages = [0, *accumulate(_letters(_SPEAKER.sub("", message[a:b])) for a, b in pairwise(stops))]
    said = [0, *accumulate(map(_letters, cues(message)))]
    if passages[-1] != said[-1] or not said[-1]:
        return None
    return [
        [max(min(end, last) - max(start, first), 0) / (last - first) for first, last in pairwise(said)]
        for start, end in pairwise(passages)
    ]


def asks(text: str) -> bool:
    return text.rstrip("\"'”’»*_)」 \n").endswith(("?", "？", "?!"))


def wants_an_answer(cue: str) -> bool:
    return asks(cue) or ASKS_WITHOUT_A_MARK.search(cue) is not None


def speaker_in(text: str) -> str:
    """The name that it opens with, as in `Ren: `."""
    return found[1] if (found := _SPEAKER.match(text)) else ""


def is_date_or_number(title: str) -> bool:
    return _DATE_OR_NUMBER.search(title) is not None


def _letters(text: str) -> int:
    return sum(map(len, text.split()))


def _density(text: str) -> float:
    """How many letters of an alphabet one of its characters is worth."""
    return 1 if text.isascii() or len(text.encode("utf-8", "replace")) < 2.2 * len(text) else 2.5


def _sentences(text: str, longest: int) -> Iterator[tuple[int, int]]:
    """Without the space around them. A longer one is cut between words."""
    start = len(text) - len(text.lstrip())
    for stop in [*(found.end() for found in _SENTENCE_END.finditer(text, start)), len(text)]:
        while start < stop:
            end = stop
            if stop - start > longest:
                within = start + longest // 4, start + longest * 3 // 4
                breaks = (text.rfind(mark, *within) for mark in (". ", "? ", "; ", ", ", " "))
                end = next((text.index(" ", at) + 1 for at in breaks if at >= 0), within[1])
            if words := text[start:end].rstrip():
                yield start, start + len(words)
            start = end


def _heading_at(text: str, start: int, end: int) -> tuple[int, str] | None:
    """Its level and its line."""
    is_a_line = text[start - 1 : start] in ("", "\n") and not text[end : end + 2].split("\n")[0].strip()
    found = _HEADING.fullmatch(text, start, end) if is_a_line else None
    return (len(found[1]) if found[1] else 7, found[0]) if found else None


def _takes(span: Span, text: str, start: int, end: int, scale: float) -> bool:
    """Whether a passage has room for the next sentence."""
    so_far, joined = (span.end - span.start) * scale, (end - span.start) * scale
    if so_far > _PASSAGE / 2 and "\n" in text[span.end : start]:
        return False
    is_a_stub = so_far < _STUB or (len(text) - start) * scale < _STUB
    return joined <= _PASSAGE + 2 * _STUB * is_a_stub
