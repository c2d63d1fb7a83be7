"""Charts as SVG. Each follows the reader's colour scheme, on its own background, so it suits any page."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

_WIDTH = 760
_MARGIN = 20
_ROW = 19
_LETTER = 7
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_STYLE = """
svg { --paper: #fff; --ink: #1f2328; --faint: #d8dee4; font: 13px system-ui, sans-serif }
@media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --faint: #30363d } }
text { fill: var(--ink, #1f2328) }
.paper { fill: var(--paper, #fff) }
.grid { stroke: var(--faint, #d8dee4) }
.whisker { stroke: var(--ink, #1f2328) }
.heading { font-weight: 600 }
"""


class Bar(NamedTuple):
    """A share from 0 to 1, and its interval."""

    label: str
    value: float
    low: float
    high: float


def bar_chart(title: str, groups: Mapping[str, Sequence[Bar]]) -> str:
    """Bars in percent, under a heading for each group. A label has one colour throughout."""
    labels = list(dict.fromkeys(bar.label for bars in groups.values() for bar in bars))
    left = _MARGIN + 12 + min(_LETTER * max(map(len, labels), default=0), _WIDTH // 2)
    span = _WIDTH - left - 3 * _MARGIN
    marks, y = [], 40
    for heading, bars in groups.items():
        y += _ROW + 8
        marks.append(_text(_MARGIN, y - 6, heading, style="heading"))
        for tick in range(5):
            marks.append(
                _line(left + span * tick / 4, y, left + span * tick / 4, y + _ROW * len(bars), "grid")
            )
        for bar in bars:
            colour, middle = _colour(labels.index(bar.label)), y + _ROW / 2
            marks += [
                _text(left - 8, middle + 4, bar.label, anchor="end"),
                _box(left, y + 2, span * bar.value, _ROW - 4, colour),
                _line(left + span * bar.low, middle, left + span * bar.high, middle, "whisker"),
                _text(left + span * bar.high + 6, middle + 4, f"{100 * bar.value:.1f}"),
            ]
            y += _ROW
    marks += [_text(left + span * tick / 4, y + 18, f"{25 * tick}%", anchor="middle") for tick in range(5)]
    return _document(title, y + 34, marks)


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _text(x: float, y: float, words: str, *, anchor: str = "start", style: str = "") -> str:
    styled = f' class="{style}"' if style else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{styled}>{_escaped(words)}</text>'


def _box(x: int, y: int, width: float, height: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{style}"/>'


def _escaped(words: str) -> str:
    # XML has no way to write a control character.
    return escape("".join(filter(str.isprintable, words)), quote=False)


def _document(title: str, height: int, marks: Sequence[str]) -> str:
    size = f'width="{_WIDTH}" height="{height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {height}" role="img">',
        f"<title>{_escaped(title)}</title>",
        f"<style>{_STYLE}</style>",
        f'<rect {size} rx="6" class="paper"/>',
        _text(_MARGIN, 28, title, style="heading"),
        *marks,
        "</svg>\n",
    ]
    return "\n".join(lines)
