"""Measure Lorestone's speed, and print a Markdown table. Exits with 1 if a target is missed.

python -m benchmarks.speed
python -m benchmarks.speed --only auto edit --sizes 10000
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.markdown import machine, print_header, print_row
from benchmarks.speed import opening, proxying, recalling, tavern
from benchmarks.speed.codices import Codices
from benchmarks.speed.figure import Run

BENCHMARKS = {
    "keywords": tavern.keywords,
    "auto": recalling.auto,
    "scaling": recalling.scaling,
    "edit": recalling.edit,
    "opening": opening.opening,
    "memory": opening.memory,
    "proxy": proxying.proxy,
    "long-chat": proxying.long_chat,
    "cache": proxying.cache,
}
_VERDICTS = {True: "holds", False: "**missed**", None: ""}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", action="extend", choices=BENCHMARKS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1_000, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=40, help="timings for each median")
    parser.add_argument("--cache", type=Path, default=Path(__file__).parents[2] / ".cache" / "benchmarks")
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="write prompt-cache.svg there")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures there too")
    arguments = parser.parse_args()
    if arguments.charts:
        arguments.charts.mkdir(parents=True, exist_ok=True)
    run = Run(Codices(arguments.cache), arguments.sizes, arguments.rounds, arguments.charts)
    print(f"{machine()}\n")
    print_header("what", "entries", "measured", "result", "target", "")
    figures = []
    for name in arguments.only or BENCHMARKS:
        for each in BENCHMARKS[name](run):
            result = f"{each.value:,.{0 if each.value >= 20 or each.unit == '%' else 2}f}{each.unit}"
            print_row(each.what, f"{each.entries:,}", each.detail, result, each.target, _VERDICTS[each.holds])
            figures.append({"benchmark": name, **asdict(each), "holds": each.holds})
    if arguments.json:
        arguments.json.write_text(json.dumps({"machine": machine(), "figures": figures}, indent=2) + "\n")
    if not figures:
        sys.exit(
            "Nothing was measured: `scaling` needs the sizes 10000 and 100000, `keywords` one up to 10000."
        )
    sys.exit(any(figure["holds"] is False for figure in figures))


if __name__ == "__main__":
    main()
