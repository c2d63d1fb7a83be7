"""The pages of a MediaWiki export, one at a time, each as its newest revision has it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress, no_progress
from lorestone.formats import limits, packing
from lorestone.formats.archives import DamagedError
from lorestone.formats.source import Source

ARTICLE, FILE, CATEGORY = 0, 6, 14
# Every wiki knows these, whatever its language. Any other number is no article's.
_CANONICAL = {"file": FILE, "image": FILE, "media": FILE, "category": CATEGORY} | dict.fromkeys(
    ("special", "talk", "user", "project", "mediawiki", "template", "help", "module", "forum", "user blog"), 1
)
_ROOT = re.compile(r"(?s)\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^>]*+>\s*+)*+<mediawiki[\s>]")
_REDIRECT = re.compile(r"(?i)\s*#redirect\s*:?\s*\[\[([^\]|]+)")
_PREFIXED_LINK = re.compile(r"\[\[([^\[\]|:\n]{1,40}):([^\[\]|{}\n]{1,255})[|\]]")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_KEPT = frozenset(("sitename", "dbname", "base", "namespace", "title", "ns", "id", "timestamp", "text"))


@dataclass(slots=True)
class Site:
    name: str = ""
    # What tells it from any other wiki, in any copy. Empty if the export doesn't say.
    identity: str = ""
    main_page: str = "Main Page"
    namespaces: dict[str, int] = field(default_factory=lambda: dict(_CANONICAL))

    def namespace_named(self, prefix: str) -> int:
        name = prefix.replace("_", " ").strip().casefold()
        return self.namespaces.get(name, 1 if name.removesuffix(" talk") in self.namespaces else ARTICLE)

    def categories_in(self, text: str) -> list[str]:
        links = _PREFIXED_LINK.findall(_COMMENT.sub("", text))
        named = (as_title(name) for prefix, name in links if self.namespace_named(prefix) == CATEGORY)
        return list(dict.fromkeys(filter(None, named)))


class Page(NamedTuple):
    id: str
    title: str
    namespace: int
    text: str
    # The title that it leads to.
    redirect: str


def as_title(typed: str) -> str:
    """As the wiki spells what a link names."""
    title = " ".join(typed.partition("#")[0].replace("_", " ").split())
    return title[:1].upper() + title[1:]


def detect(source: Source) -> bool:
    opening = packing.opening(source).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return _ROOT.match(opening.decode("latin-1")) is not None


def each_page(source: Source, take: Callable[[Page, Site], None], progress: Progress = no_progress) -> None:
    reader = _Reader(source.name, take)
    try:
        packing.stream(
            source, reader.feed, lambda done, total: progress(f"Opening {source.name}", done, total)
        )
        reader.close()
    except (expat.ExpatError, DamagedError) as error:
        where = f" at line {error.lineno}" if isinstance(error, expat.ExpatError) else ""
        raise FormatError(
            f"{source.name} is a wiki export that is cut short or damaged{where}. Download it again."
        ) from None


class _Reader:
    """It holds one revision's text and the newest before it, however long the page's history."""

    def __init__(self, name: str, take: Callable[[Page, Site], None]) -> None:
        self._name, self._take, self._site = name, take, Site()
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.CharacterDataHandler = self._characters
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._path: list[str] = []
        self._texts: list[str] = []
        # Bytes since a tag last opened, and tags in all.
        self._run = self._tags = 0
        # By the name of the element that holds them, its children's texts.
        self._held: dict[str, dict[str, str]] = {}
        self._newest: dict[str, str] = {}
        self._key = ""

    def feed(self, data: bytes) -> None:
        self._run += len(data)
        self._parser.Parse(data if self._tags else data.lstrip(b" \t\r\n"))
        if self._run > limits.MAX_NOTE + len(data):
            raise limits.LimitError(
                f"{self._name} has a page of over {limits.MAX_NOTE // 2**20} MB, which no wiki allows."
            )
        limits.check_values(self._name, self._tags)

    def close(self) -> None:
        self._parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._path.append(name)
        if len(self._path) > limits.MAX_NESTING:
            raise limits.too_deep(self._name)
        self._texts, self._run, self._tags = [], 0, self._tags + 1
        if name == "namespace":
            self._key = attributes.get("key", "")
        elif name == "redirect":
            self._held.setdefault("page", {})[name] = attributes.get("title", "")

    def _characters(self, text: str) -> None:
        self._texts.append(text)

    def _end(self, name: str) -> None:
        self._path.pop()
        if name == "namespace":
            if (spelt := "".join(self._texts).strip()) and (key := _whole(self._key)) is not None:
                self._site.namespaces[spelt.casefold()] = FILE if key == -2 else key
        elif name in _KEPT and self._path:
            self._held.setdefault(self._path[-1], {})[name] = "".join(self._texts)
        elif name == "revision":
            revision = self._held.pop(name, {})
            # Most exports put the newest last, and some first.
            if revision.get("timestamp", "") >= self._newest.get("timestamp", ""):
                self._newest = revision
        elif name == "page":
            self._take(self._page(self._held.pop(name, {}), self._newest.get("text", "")), self._site)
            self._newest = {}
        elif name == "siteinfo":
            self._describe_site(self._held.pop(name, {}))

    def _page(self, page: dict[str, str], text: str) -> Page:
        title, namespace = " ".join(page.get("title", "").split()), _whole(page.get("ns", ""))
        if namespace is None:
            namespace = self._site.namespace_named(title.partition(":")[0]) if ":" in title else ARTICLE
        redirect = page.get("redirect") or (found[1] if (found := _REDIRECT.match(text)) else "")
        return Page(page.get("id", "").strip() or title, title, namespace, text, as_title(redirect))

    def _describe_site(self, said: dict[str, str]) -> None:
        site, base = self._site, said.get("base", "").strip()
        site.name = said.get("sitename", "").strip()
        # Many a private wiki's database has the name that the installer offered.
        site.identity = f"{site.name} {said.get('dbname', '').strip()}".strip()
        site.main_page = as_title(unquote(re.split("[/=]", base)[-1])) or site.main_page

    def _refuse_doctype(self, *_declared: object) -> None:
        # MediaWiki writes none, and its entities can expand without end.
        raise DamagedError


def _whole(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\s*-?\d{1,9}\s*", text) else None
