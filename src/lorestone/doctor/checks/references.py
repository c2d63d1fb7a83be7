"""Names of entries that no entry answers to."""

import re
from collections.abc import Iterator, Sequence

from lorestone.browse import catalogue
from lorestone.core.change import revision_of
from lorestone.core.entry import DOCUMENT, Entry, fields_of
from lorestone.core.text import listed
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.formats.obsidian.inline import is_a_name, link_targets
from lorestone.inbox import queue
from lorestone.store import revisions

_RULES = ("rules.requires", "rules.excludes", "rules.cascade", "revealed_by")
_CODE = re.compile(r"(?s:```.*?(?:```|\Z))|`[^`\n]+`")


@check("warning")
def stale_rule(subject: Subject) -> Iterator[Fault]:
    """An entry requires, excludes, brings along or is revealed by one that doesn't exist."""
    known, renamed = {_plain(entry.title) for entry in subject.of_any_chapter}, _renamed(subject)
    for entry in subject.in_play:
        rules = entry.rules
        if rules.requires or rules.excludes or rules.cascade or entry.revealed_by:
            yield from _lost(subject, entry, _RULES, known, renamed, "Its rules name")


@check("advice")
def broken_link(subject: Subject) -> Iterator[Fault]:
    """An entry links to one that doesn't exist."""
    known, renamed = set(catalogue.ids_by_name(subject.of_any_chapter)), _renamed(subject)
    for entry in subject.in_play:
        if entry.links:
            yield from _lost(subject, entry, ["links"], known, renamed, "It links to")
        wikilinks = _meant_as_links(entry) if "[[" in entry.content else []
        if lost := [
            name for name in dict.fromkeys(wikilinks) if _plain(name) not in known and name not in entry.links
        ]:
            cause = f"Its text links to {listed(lost)}, which no entry is called."
            yield Fault.of(entry, cause, "Write that entry, or correct the link.")


@check("warning")
def impossible_rule(subject: Subject) -> Iterator[Fault]:
    """An entry excludes one that it requires or brings along."""
    for entry in (each for each in subject.in_play if each.rules.excludes):
        wanted = {_plain(title) for title in (*entry.rules.requires, *entry.rules.cascade)}
        if both := [title for title in entry.rules.excludes if _plain(title) in wanted]:
            cause = f"It both wants and excludes {listed(both)}."
            yield Fault.of(entry, cause, "Take that title out of one of its rules.")


@check("advice")
def stale_proposal(subject: Subject) -> Iterator[Fault]:
    """An item of the inbox is in conflict with its entry."""
    for item in queue.items(subject.runtime, subject.id):
        if item.conflict and subject.view.has_reached(item.as_of):
            cure = f"Look at it with {subject.command('inbox', 'show', item.id[:8])}, then edit or reject it."
            yield Fault(item.title, f"Its item in the inbox can't be accepted. {item.conflict}", cure)


def _meant_as_links(entry: Entry) -> list[str]:
    """Code has none, and nor has a document, whose brackets are its own."""
    prose = "" if DOCUMENT in entry.extras else _CODE.sub("", entry.content)
    return list(filter(is_a_name, link_targets(prose)))


def _lost(
    subject: Subject, entry: Entry, fields: Sequence[str], known: set[str], renamed: dict[str, str], how: str
) -> Iterator[Fault]:
    every = fields_of(entry)
    held: dict[str, list[str]] = {name: every[name] for name in fields}
    lost = {title: None for titles in held.values() for title in titles if _plain(title) not in known}
    moved = {title: renamed[_plain(title)] for title in lost if _plain(title) in renamed}
    if moved:
        mended = {name: [moved.get(each, each) for each in titles] for name, titles in held.items()}
        change = revision_of(entry, mended)
        yield Fault.of(
            entry,
            f"{how} {listed(f'{old}, now titled {new}' for old, new in moved.items())}.",
            "Use the new title.",
            [change] if subject.may_change(entry) else (),
        )
    if gone := [title for title in lost if title not in moved and title.strip()]:
        cause = f"{how} {listed(gone)}, which no entry is titled."
        yield Fault.of(entry, cause, "Write that entry, or correct the title.")


def _renamed(subject: Subject) -> dict[str, str]:
    """By a title that just one entry has had, its title now. No guess is made from spelling."""
    revised = {entry.id: entry for entry in subject.entries if entry.version > 1 and entry.title}
    now: dict[str, set[str]] = {}
    for entry_id, history in subject.read(revisions.histories, revised).items():
        for title in filter(None, (each.changes.get("title") for each in history)):
            now.setdefault(_plain(title), set()).add(revised[entry_id].title)
    return {old: titles.pop() for old, titles in now.items() if len(titles) == 1}


def _plain(title: str) -> str:
    return title.strip().casefold()
