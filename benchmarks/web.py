"""Time the web app in Chromium on a large campaign, and print a Markdown table.

python -m benchmarks.web [--size 10000] [--rounds 9]
"""

import argparse
from pathlib import Path
from statistics import median

from benchmarks.markdown import machine, print_header, print_row
from benchmarks.speed import world
from benchmarks.speed.codices import Codices
from benchmarks.speed.figure import milliseconds
from tests.support.server import serving
from tests.support.sillytavern import browser_page

_API = "/api/campaigns/world"


def steps(tab, server):
    """Each takes the number of its round, and returns when the page shows what it asked for."""

    def shown(selector, text):
        # Looked for at each frame, where a locator would wait longer and longer.
        found = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
        tab.wait_for_function(found, arg=[selector, text])

    def load(page, selector):
        tab.goto(f"{str(server.base_url).rstrip('/')}/c/world/{page}")
        tab.wait_for_function("selector => document.querySelector(selector)", arg=selector)

    def search(number):
        title = world.entry(37 * number)["comment"]
        tab.get_by_label("Search the codex").fill(title)
        shown(".cards:has(.relevance)", title)

    def write(number):
        server.post(f"{_API}/entries", json={"title": f"Fresh {number}", "content": "Just written."})
        shown(".card h2", f"Fresh {number}")

    return {
        "Load the tree": lambda _number: load("tree", "[role=treeitem]"),
        "Load the map": lambda _number: load("map", ".graph"),
        "Load the codex": lambda _number: load("codex", ".card"),
        "From a write elsewhere to its card": write,
        "From typing a name to its card": search,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    print_header(f"at {arguments.size:,} entries", "first", "median of the rest")
    codices = Codices(Path(__file__).parents[1] / ".cache" / "benchmarks")
    with codices.copy(arguments.size) as path, serving(path) as server, browser_page() as tab:
        server.get(f"{_API}/search", params={"query": "so that the index is built"}).raise_for_status()
        for what, step in steps(tab, server).items():
            first, *rest = [milliseconds(step, number) for number in range(1, arguments.rounds + 2)]
            print_row(what, f"{first:,.0f} ms", f"{median(rest):,.0f} ms")


if __name__ == "__main__":
    main()
