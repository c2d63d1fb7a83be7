"""Charts as SVG. Each follows the reader's colour scheme, on its own background, so it suits any page."""

import math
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


def line_chart(title: str, across: str, lines: Mapping[str, Sequence[float]]) -> str:
    """Each line has a value for 1, 2, 3 and so on of `across`."""
    left, right, top, bottom = 76, _WIDTH - 2 * _MARGIN, 76, 320
    count = max(map(len, lines.values()))
    highest = max(1, *(max(values) for values in lines.values()))
    step = _round_step(highest)
    steps = math.ceil(highest / step)

    def x(number: float) -> float:
        return left + (right - left) * number / count

    def y(value: float) -> float:
        return bottom - (bottom - top) * value / (steps * step)

    marks = [_text((left + right) / 2, bottom + 38, across, anchor="middle")]
    for value in range(0, steps * step + 1, step):
        marks.append(_line(left, y(value), right, y(value), "grid"))
        marks.append(_text(left - 8, y(value) + 4, f"{value:,}", anchor="end"))
    marks += [
        _text(x(n), bottom + 18, str(n), anchor="middle") for n in range(0, count + 1, _round_step(count))
    ]
    legend = _MARGIN
    for number, (name, values) in enumerate(lines.items()):
        points = " ".join(f"{x(place):.1f},{y(value):.1f}" for place, value in enumerate(values, 1))
        marks += [
            f'<polyline points="{points}" fill="none" stroke="{_colour(number)}" stroke-width="2.5"/>',
            _box(legend, 44, 12, 12, _colour(number)),
            _text(legend + 18, 55, name),
        ]
        legend += 40 + _LETTER * len(name)
    return _document(title, bottom + 52, marks)


def _round_step(highest: float) -> int:
    """1, 2 or 5 times a power of ten, for at most six ticks."""
    power = 10 ** max(math.floor(math.log10(highest / 6)), 0)
    return int(next(power * factor for factor in (1, 2, 5, 10) if highest <= 6 * power * factor))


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
