"""A line chart as SVG, in the style of `lorestone eval`'s bars."""

import math
from collections.abc import Mapping, Sequence

from lorestone.evaluation.charts import _LETTER, _MARGIN, _WIDTH, _box, _colour, _document, _line, _text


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
