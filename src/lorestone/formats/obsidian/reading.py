"""One note as an entry."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from lorestone.core.chapters import as_chapter
from lorestone.core.entry import Lore, fields_of, nest
from lorestone.core.errors import describe_invalid
from lorestone.formats import values
from lorestone.formats.obsidian import inline, prose, secrets
from lorestone.formats.obsidian.conventions import OWN, SPELLINGS, Conventions, names
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError, FrontMatter
from lorestone.formats.source import as_object

# Under `lorestone`: the digest of a body that is an entry's text to the letter, until someone edits it.
VERBATIM = "verbatim"
DEFAULTS = fields_of(Lore())
_NEVER_OWN = {"content", "node_id", "source_id", "extras"}


@dataclass(slots=True)
class Note:
    """Its `lore.links` are file names until they go through `resolve_links`."""

    lore: Lore
    # It has the lorebook tag, or the guide tag.
    tagged: bool
    faults: list[str]
    # What it was read from, for writing to it.
    front: FrontMatter
    lines: list[prose.NoteLine]
    heading: prose.NoteLine | None
    verbatim: bool


def read_note(path: str, text: str, conventions: Conventions) -> Note:
    """Raises `BrokenFrontMatterError`."""
    front, body = FrontMatter.split(with_line_feeds(text))
    fields, stem = front.fields(), PurePosixPath(path).stem
    own = dict(as_object(front.typed(OWN))) if OWN in fields else {}
    verbatim = own.pop(VERBATIM, None) == digest(body)
    lines = prose.read_lines(body, fields | {"file.name": stem}, conventions.own_tags())
    marks = [] if verbatim else [mark for line in lines for mark in line.marks]
    tags = _distinct([*tags_of(fields), *(mark.name for mark in marks if mark.kind == "tag")])
    folded = {tag.casefold() for tag in tags}
    tagged = bool(folded & {conventions.tags.tag.casefold(), conventions.tags.guide_tag.casefold()})

    heading = prose.first_heading(lines, leading=not tagged)
    title = _title(heading) or stem
    if heading:
        heading.shown = None
    found, faults = _spelt(fields, conventions, tagged=tagged)
    if not tagged and "keys" not in fields:
        found["keys"] = _distinct([title, *found.get("aliases", ())])
    if as_chapter(stem):
        found.setdefault("since", stem)
    if verbatim:
        parts = secrets.split(body.partition("\n\n")[2].removesuffix("\n"))
        content, gm_notes = parts.text, [parts.gm_notes]
    else:
        content, gm_notes = prose.prune(lines), [each.text for each in secrets.found_in(lines)]
    found |= {
        "title": title,
        "content": content,
        "gm_notes": secrets.joined(*gm_notes, str(own.pop("gm_notes", None) or "")),
        "tags": [tag for tag in tags if tag.casefold() not in conventions.own_tags()],
        "source_id": path,
    }
    marked = dict(field for tag, field in conventions.markers().items() if tag.casefold() in folded)
    # No field can show what a tag hides.
    found |= marked | {name: own[name] for name in own.keys() & DEFAULTS.keys() - _NEVER_OWN}
    found |= {"visibility": marked["visibility"]} if "visibility" in marked else {}
    try:
        lore = Lore.model_validate(nest(found))
    except ValidationError as error:
        raise BrokenFrontMatterError(f"has a mistake under {OWN} ({describe_invalid(error)})") from None
    linked = [*(mark.name for mark in marks if mark.kind == "link"), *_linked_in(fields), *lore.links]
    lore = lore.model_copy(update={"links": _distinct(linked)})
    return Note(lore, tagged, faults, front, lines, heading, verbatim)


def titles_by_name(notes: Iterable[tuple[str, str, list[str]]]) -> dict[str, str]:
    """From each note's path, title and aliases: the title that a link means. A file's name counts first."""
    ranked = [
        (rank, name.casefold(), title)
        for path, title, aliases in notes
        for rank, spelt in enumerate((aliases, [title], [path.rpartition("/")[2][:-3]]))
        for name in spelt
    ]
    return {name: title for _, name, title in sorted(ranked)}


def resolve_links(links: Iterable[str], titles: Mapping[str, str]) -> list[str]:
    return _distinct(titles.get(name.casefold(), name) for name in links)


def tags_of(fields: Mapping[str, Any]) -> list[str]:
    given = fields.get("tags") or fields.get("tag") or []
    return _distinct(
        tag.strip().lstrip("#") for tag in (re.split(r"[,\s]+", given) if isinstance(given, str) else given)
    )


def with_line_feeds(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def digest(text: str) -> str:
    return "d" + blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _title(heading: prose.NoteLine | None) -> str:
    words = re.sub(r"^\s*#\s+|\s+#+$", "", heading.shown or "") if heading else ""
    return "" if words == "{{title}}" else " ".join(re.sub(r"\*{1,3}([^*]+)\*{1,3}", r"\1", words).split())


def _spelt(
    fields: Mapping[str, Any], conventions: Conventions, *, tagged: bool
) -> tuple[dict[str, Any], list[str]]:
    found: dict[str, Any] = {"rules.constant": values.is_on(fields.get("constant"))}
    faults = []
    for name, spelling in SPELLINGS.items():
        value = fields.get(spelling.name.lower())
        if value is None or (spelling.needs_tag and not tagged):
            continue
        try:
            found[name] = spelling.codec.read(value)
        except ValueError as error:
            faults.append(
                f"its {spelling.name} is {str(value)[:40]}, and should be {error}. The default is used"
            )
    if found.get("placement.outlet"):
        found["placement.position"] = "outlet"
    if tagged:
        gates = {gate: names(fields[name]) for name, gate in conventions.gates.items() if fields.get(name)}
        found["rules.gates"] = {gate: accepted for gate, accepted in gates.items() if accepted}
    return found, faults if tagged else []


def _linked_in(fields: Mapping[str, Any]) -> list[str]:
    texts = (text for value in fields.values() for text in ([value] if isinstance(value, str) else value))
    return [name for text in texts for name in inline.link_targets(text)]


def _distinct(words: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for word in filter(None, words):
        first.setdefault(word.casefold(), word)
    return list(first.values())
