"""Documents against lorebooks. It needs pandoc, and Playwright with Chromium.

python -m benchmarks.documents recall SET   # an evidence set, with its books saved in each format
python -m benchmarks.documents pdf FILE     # from a PDF to its first answer, against PDFium alone
python -m benchmarks.documents wiki SET     # wikis of 5,000 to 20,000 articles, made from the set's words
"""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from html import escape
from pathlib import Path
from statistics import fmean, median

import lorestone
from lorestone.core.text import sentences
from lorestone.evaluation.evidence import share_in

FORMATS = ("json", "docx", "epub", "html", "txt", "pdf", "columns.pdf", "xml")
_COLUMNS = "<style>body {columns: 2; font-size: 10pt; text-align: justify}</style>"


def tales(book: Path) -> list[tuple[str, str]]:
    return [(each["comment"], each["content"]) for each in json.loads(book.read_bytes())["entries"].values()]


def as_wiki(articles: list[tuple[str, str]]) -> str:
    pages = (
        f"<page><title>{escape(title)}</title><ns>0</ns><revision><text>{escape(text)}</text></revision></page>"
        for title, text in articles
    )
    return f"<mediawiki>{''.join(pages)}</mediawiki>"


def saved(book: Path, format: str, folder: Path) -> Path:
    """`pdf` has an outline. `columns.pdf` has none, and two justified columns. Both have running heads."""
    target = folder / f"{book.stem}.{format}"
    page = f"<!doctype html><meta charset=utf-8><title>{book.stem}</title>" + "".join(
        f"<h1>{escape(title)}</h1>" + "".join(f"<p>{escape(each)}</p>" for each in text.split("\n\n"))
        for title, text in tales(book)
    )
    if format == "json":
        return book
    if format == "xml":
        target.write_text(as_wiki(tales(book)))
    elif format.endswith("pdf"):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            tab.set_content(page + _COLUMNS * (format != "pdf"))
            margins = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")
            tab.pdf(
                path=target, display_header_footer=True, margin=margins, tagged=True, outline=format == "pdf"
            )
    else:
        command = [
            "pandoc",
            "-s",
            "-M",
            f"title={book.stem}",
            "-f",
            "html",
            "-t",
            format.replace("txt", "plain"),
            "-o",
            target,
        ]
        subprocess.run(command, input=page.encode(), check=True)
    return target


def recall(evidence: Path, folder: Path) -> None:
    cases = [json.loads(line) for line in (evidence / "cases.jsonl").read_text().splitlines()]
    print("format, entries, evidence found for a question, and for a buried one, characters")
    with lorestone.open(folder / "all.codex") as codex:
        for format in FORMATS:
            found, sizes, entries = {"question": [], "buried": []}, [], 0
            for book in sorted((evidence / "books").glob("*.json")):
                campaign = codex.campaign(f"{book.stem} {format}", create=True)
                entries += campaign.import_file(saved(book, format, folder)).added
                for case in (each for each in cases if each["world"] == book.stem):
                    for asked, shares in found.items():
                        text = campaign.recall([{"role": "user", "content": case[asked]}]).text
                        shares.append(share_in(text, case["evidence"]))
                        sizes.append(len(text))
            scores = (f"{100 * fmean(shares):.1f}" for shares in found.values())
            print(format, entries, *scores, round(fmean(sizes)), sep=", ", flush=True)


def pdf(file: Path, folder: Path) -> None:
    """PDFium alone gives each page's text, and the box and the type size of each run of it."""
    import pypdfium2

    def alone(_number: int) -> None:
        for page in pypdfium2.PdfDocument(file):
            text = page.get_textpage()
            text.get_text_range()
            for left, bottom, _, top in map(text.get_rect, range(text.count_rects())):
                glyph = text.get_index(left, (bottom + top) / 2, 2, 2) or 0
                pypdfium2.raw.FPDFText_GetFontSize(text, glyph)

    def answered(number: int) -> None:
        with lorestone.open(folder / f"{number}.codex") as codex:
            codex.configure({"embedder.model": "none"})
            campaign = codex.campaign("rules", create=True)
            campaign.import_file(file)
            assert campaign.search("the first")

    seconds = {alone: [], answered: []}
    for number in range(5):
        for work, spent in seconds.items():
            started = time.process_time()
            work(number)
            spent.append(time.process_time() - started)
    library, ours = map(median, seconds.values())
    pages = len(pypdfium2.PdfDocument(file))
    print(
        f"{pages} pages: PDFium {library:.2f} s, to the first answer {ours:.2f} s, {ours / library:.1f} times"
    )


def wiki(evidence: Path, folder: Path) -> None:
    said = [
        each
        for book in (evidence / "books").glob("*.json")
        for _, text in tales(book)
        for each in sentences(text)
    ]
    for size in (5_000, 10_000, 20_000):
        file, codex = folder / f"{size}.xml.gz", folder / f"{size}.codex"
        # In a process of its own, or the import would start with this one's memory.
        if not (maker := os.fork()):
            file.write_bytes(gzip.compress(as_wiki(_articles(said, size)).encode(), 1))
            os._exit(0)
        os.waitpid(maker, 0)
        with lorestone.open(codex) as opened:
            opened.configure({"embedder.model": "none"})
        command = [sys.executable, "-m", "lorestone", "import", file, "--codex", codex]
        _, status, used = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
        assert status == 0
        print(
            f"{size} articles: {used.ru_utime + used.ru_stime:.0f} s, {used.ru_maxrss // 1024} MB", flush=True
        )


def _articles(said: list[str], size: int) -> list[tuple[str, str]]:
    """About 3 KB each, with an infobox, ten links, notes and categories; and a redirect to every other."""
    dice, made = random.Random(1), []
    for number in range(size):
        box = "".join(f"| field{n} = {dice.choice(said)[:20].strip()}\n" for n in range(8))
        lines = (f"{dice.choice(said)}[[Tale {dice.randrange(size)}]] {dice.choice(said)}" for _ in range(10))
        text = "".join(
            f"== Part {n} ==\n" * (n % 3 == 2) + f"{line}<ref>Book</ref>\n" for n, line in enumerate(lines)
        )
        categories = f"[[Category:Land {number % 40}]] [[Category:Age {number % 7}]]"
        made.append((f"Tale {number}", f"{{{{Infobox tale\n{box}}}}}\n{text}{categories}"))
        made += [(f"Story {number}", f"#REDIRECT [[Tale {number}]]")] * (number % 2)
    return made


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("recall", "pdf", "wiki"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        globals()[sys.argv[1]](Path(sys.argv[2]), Path(scratch))
