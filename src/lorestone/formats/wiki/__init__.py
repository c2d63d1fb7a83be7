"""A MediaWiki export: an entry for each article.

`export` streams its pages, and `wikitext` reads one. The file is gone through twice: first for its redirects
and categories, which is quick, and then for the text of the articles that are wanted.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache

from lorestone.core.entry import Lore, TrackerField
from lorestone.core.errors import FormatError, NotFoundError
from lorestone.core.job import Progress, no_progress
from lorestone.core.reports import Category, Skipped
from lorestone.formats import limits
from lorestone.formats.document import Document, FileBook, Item
from lorestone.formats.field_map import FieldMap
from lorestone.formats.source import Source
from lorestone.formats.wiki import export
from lorestone.formats.wiki.export import ARTICLE, CATEGORY, Page, Site, detect

__all__ = ["FIELD_MAP", "categories", "detect", "read"]

# It spells nothing: a wiki is never written back.
FIELD_MAP = FieldMap("mediawiki", [])

_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_MOST_ALIASES = 40


@dataclass(slots=True)
class _Survey:
    site: Site = field(default_factory=Site)
    # By title: each article's id, and where each redirect leads.
    articles: dict[str, str] = field(default_factory=dict)
    redirects: dict[str, str] = field(default_factory=dict)
    # By category: the titles of its articles, and the categories within it.
    members: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    children: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def take(self, page: Page, site: Site) -> None:
        self.site = site
        if page.namespace == CATEGORY:
            for category in site.categories_in(page.text):
                self.children[category].append(page.title.partition(":")[2])
        elif page.namespace == ARTICLE and page.redirect:
            self.redirects[page.title] = page.redirect
        # A main page that has a layout is a menu.
        elif page.namespace == ARTICLE and not (
            page.title == site.main_page and re.search("[<{]", page.text)
        ):
            self.articles[page.title] = page.id
            for category in site.categories_in(page.text):
                self.members[category].append(page.title)

    def target(self, title: str) -> str:
        for _ in range(3):
            title = self.redirects.get(title, title)
        return title

    def under(self, chosen: Iterable[str]) -> set[str]:
        """The titles in these categories, and in any within them."""
        reached, waiting = set[str](), list(chosen)
        while waiting:
            if (category := waiting.pop()) not in reached:
                reached.add(category)
                waiting += self.children.get(category, ())
        return {title for category in reached for title in self.members.get(category, ())}


def categories(source: Source, progress: Progress = no_progress) -> list[Category]:
    """The largest first."""
    if not detect(source):
        raise FormatError(f"{source.name} is no wiki export, so it has no categories.")
    survey = _survey(source, progress)
    sizes = Counter({name: len(survey.under([name])) for name in sorted({*survey.members, *survey.children})})
    return [Category(name, size) for name, size in sizes.most_common() if size]


def read(source: Source, chosen: Collection[str] = (), progress: Progress = no_progress) -> Document:
    """With no category `chosen`, every article."""
    from lorestone.formats.wiki import wikitext

    survey = _survey(source, progress)
    wanted = survey.under(_named(source, survey, each) for each in chosen) if chosen else {*survey.articles}
    if not wanted:
        raise FormatError(
            f"{source.name} is a wiki export with no articles in it. Export its main namespace."
        )
    if len(wanted) > limits.MAX_ENTRIES:
        raise _too_large(source, f"has over {limits.MAX_ENTRIES:,} articles")
    book = FileBook(
        FIELD_MAP, survey.site.name or source.stem.removesuffix(".xml"), identity=survey.site.identity
    )
    book.passed_over = {key for title, key in survey.articles.items() if title not in wanted}
    aliases = defaultdict(list)
    for title in survey.redirects:
        aliases[survey.target(title)].append(title)
    total, size = len(wanted), 0

    def take(page: Page, site: Site) -> None:
        nonlocal size
        if page.namespace != ARTICLE or page.title not in wanted:
            return
        progress(f"Reading {source.name}", total - len(wanted), total)
        wanted.remove(page.title)
        try:
            article = wikitext.read(page.text, site)
        except wikitext.TangledError as error:
            book.skipped.append(Skipped(page.title, str(error)))
            return
        if article is None:
            return
        if (size := size + len(article.text) + sum(map(len, article.fields.values()))) > limits.MAX_TEXT:
            raise _too_large(source, f"holds over {limits.MAX_TEXT // 2**20} MB of text")
        lore = Lore(
            title=page.title,
            content=article.text,
            kind=article.kind,
            keys=[_QUALIFIER.sub("", page.title)],
            aliases=aliases.get(page.title, [])[:_MOST_ALIASES],
            tags=site.categories_in(page.text),
            links=[each for each in dict.fromkeys(map(survey.target, article.links)) if each != page.title],
            fields=list(map(_field, article.fields)),
            values=dict(article.fields),
            source_id=page.id,
            extras={FIELD_MAP.name: {}},
        )
        book.items.append(Item(lore))

    export.each_page(source, take)
    return Document("mediawiki", book)


def _survey(source: Source, progress: Progress) -> _Survey:
    survey = _Survey()
    export.each_page(source, survey.take, progress)
    return survey


def _named(source: Source, survey: _Survey, typed: str) -> str:
    known = {name.casefold(): name for name in (*survey.members, *survey.children)}
    prefix, _, rest = (name := export.as_title(typed)).partition(":")
    wanted = (rest.strip() if survey.site.namespace_named(prefix) == CATEGORY else name).casefold()
    if wanted not in known:
        close = " or ".join(known[each] for each in get_close_matches(wanted, known, 3))
        cure = f"Did you mean {close}?" if close else "`lorestone import FILE --list-categories` lists them."
        raise NotFoundError(f"{source.name} has no category named {typed}. {cure}")
    return known[wanted]


@lru_cache(maxsize=4096)
def _field(name: str) -> TrackerField:
    """Thousands of articles have the same few."""
    return TrackerField(name=name)


def _too_large(source: Source, excess: str) -> limits.LimitError:
    return limits.LimitError(
        f"{source.name} {excess}, the most that can be imported. Choose some categories."
    )
