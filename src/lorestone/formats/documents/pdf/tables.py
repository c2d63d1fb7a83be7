"""Tables, known by their wide gaps. A PDF says nothing of rows and cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lorestone.formats.documents.pdf.pages import Line, Piece

MARKER = re.compile(r"[•◦▪■●○‣∙·–*-]|\(?(?:\d{1,2}|[a-z])[.)]")
# In ems: the most that a table leaves between two lines.
_FURTHEST = 3.5


class Table(NamedTuple):
    # Each cell as its lines.
    rows: list[list[list[str]]]


def found_in(lines: Sequence[Line], largest: float) -> Iterator[Line | Table]:
    """The lines of a page, with each table in place of its own. Type above `largest` may be a heading."""
    place = 0
    while place < len(lines):
        head = lines[place]
        may_be_one = len(head.pieces) > 1 and not MARKER.fullmatch(head.pieces[0].text)
        rows, taken = _rows(lines, place) if may_be_one else ([], 0)
        # Two numbered headings in a row are no table.
        if sum(sum(map(bool, row)) > 1 for row in rows) < 2 + (head.size > largest and len(head.pieces) == 2):
            yield head
            place += 1
            continue
        own, place = lines[place : place + taken], place + taken
        yield from _as_columns(own) if _is_prose(own) else [Table(rows)]


def _rows(lines: Sequence[Line], start: int) -> tuple[list[list[list[str]]], int]:
    """Under the line at `start`, whose pieces are the columns; and how many lines they take."""
    head = lines[start]
    rows: list[list[list[str]]] = []
    kept, column, bottom, previous = 0, len(head.pieces), head.y, head.y
    alone: list[str] = []
    for count, line in enumerate(lines[start:], 1):
        columns = [_column_of(piece, head.pieces) for piece in line.pieces]
        is_near = head.y - 2 * head.size < line.y < bottom + _FURTHEST * head.size
        if line.heading or -1 in columns or not is_near or not 0.75 < line.size / head.size < 1.15:
            break
        bottom, step, previous = max(bottom, line.y), line.y - previous, line.y
        if columns[-1] == 0:
            # A first cell of several lines, if a later cell follows. Else the text after the table.
            if alone and step > 1.6 * line.size:
                break
            alone.append(line.text)
            continue
        if alone or columns[0] == 0 or columns[0] < column - 1 or not rows:
            rows.append([alone, *([] for _ in head.pieces[1:])])
        for column, piece in zip(columns, line.pieces, strict=True):
            rows[-1][column].append(piece.text)
        alone, kept = [], count
    return rows, kept


def _column_of(piece: Piece, columns: Sequence[Piece]) -> int:
    """-1 if it lies across two."""
    overlaps = [min(piece.right, each.right) - max(piece.left, each.left) for each in columns]
    return -1 if sum(each > 1 for each in overlaps) > 1 else overlaps.index(max(overlaps))


def _is_prose(lines: Sequence[Line]) -> bool:
    """Some programs draw the columns of a page side by side, a line of each at a time."""
    full = [line for line in lines if len(line.pieces) == len(lines[0].pieces)]
    return len(full) > 3 and all(
        sum(len(each.text.split()) > 3 and each.text[0].islower() for each in column) > len(full) / 2
        for column in zip(*(line.pieces for line in full), strict=True)
    )


def _as_columns(lines: Sequence[Line]) -> list[Line]:
    apart = [
        (_column_of(piece, lines[0].pieces), replace(line, pieces=[piece], text=piece.text))
        for line in lines
        for piece in line.pieces
    ]
    return [line for _, line in sorted(apart, key=lambda each: each[0])]
