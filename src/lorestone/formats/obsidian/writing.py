"""An entry as a note: a new one, or the least change to the one that it came from."""

from collections.abc import Collection
from typing import Any

from lorestone.core.entry import Entry, Lore, fields_of
from lorestone.formats.obsidian import prose, secrets
from lorestone.formats.obsidian.conventions import OWN, SPELLINGS, Conventions
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError, FrontMatter
from lorestone.formats.obsidian.reading import (
    DEFAULTS,
    VERBATIM,
    Note,
    digest,
    read_note,
    tags_of,
    with_line_feeds,
)
from lorestone.formats.source import as_object

# A note's place says the first two, and it has none for the third.
WRITTEN = [name for name in DEFAULTS if name not in ("node_id", "source_id", "extras")]


def differences(one: Lore, other: Lore) -> list[str]:
    """The fields that a note holds and in which these differ."""
    ones, others = fields_of(one), fields_of(other)
    return [name for name in WRITTEN if ones[name] != others[name]]


def new_note(path: str, lore: Lore, conventions: Conventions, *, tagged: bool = True) -> str:
    """A note that reads back as this very entry."""
    front = FrontMatter()
    front.set(*(("tags", [conventions.tags.tag]) if tagged else ("keys", [])))
    if lore.recap and isinstance(lore, Entry):
        front.set("date", lore.created_at.astimezone().date())
        front.set("characters", lore.recap.characters or None)
    body = _whole_body(lore)
    plain = read_note(path, f"{front}{body}", conventions).lore
    if differences(plain, Lore(title=plain.title, content=with_line_feeds(lore.content))):
        front.set(OWN, {VERBATIM: digest(body)})
    text = f"{front}{body}"
    changed = differences(read_note(path, text, conventions).lore, lore)
    return edited_note(path, text, lore, [name for name in changed if name != "content"], conventions)


def edited_note(path: str, text: str, lore: Lore, changed: Collection[str], conventions: Conventions) -> str:
    """The note with these fields as the entry has them, and all else as it was."""
    if not changed:
        return text
    note, wanted = read_note(path, text, conventions), fields_of(lore)
    front, body = note.front, _edited_body(note, lore, changed)
    own = {
        name: value for name, value in as_object(front.typed(OWN)).items() if name not in {*changed, VERBATIM}
    }
    if "gm_notes" in changed or note.verbatim:
        with_callouts = secrets.rewritten(body, with_line_feeds(lore.gm_notes))
        # After a block that is never closed, a callout would be none.
        if note.verbatim or secrets.split(with_callouts).text.split() != secrets.split(body).text.split():
            own |= {"gm_notes": lore.gm_notes} if lore.gm_notes else {}
            body = body if note.verbatim else secrets.rewritten(body, "")
        else:
            body = with_callouts
    if note.verbatim:
        own[VERBATIM] = digest(body)
    _set_own(front, own)
    _set_tags(note, wanted, changed, conventions)
    if note.tagged and "visibility" in changed and "secret" in (lore.visibility, note.lore.visibility):
        changed = {*changed, "enabled"}
        own.pop("enabled", None)
        _set_own(front, own)
    # DeepLore knows no secrets, so for it they are disabled.
    shielded = {"enabled": False} if note.tagged and lore.visibility == "secret" else {}
    _set_fields(note, wanted | shielded, changed, conventions)
    # What DeepLore's names can't say goes under our own.
    found = fields_of(read_note(path, f"{front}{body}", conventions).lore)
    own |= {
        name: wanted[name] for name in sorted(changed) if found[name] != wanted[name] and name not in _NOT_OWN
    }
    if "links" in changed and (more := [name for name in lore.links if name not in found["links"]]):
        own["links"] = more
    _set_own(front, own)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return mark + f"{front}{body}".replace("\n", "\r\n" if "\r\n" in text else "\n")


_NOT_OWN = ("content", "links", "gm_notes")


def _whole_body(lore: Lore) -> str:
    return f"# {' '.join(lore.title.split())}\n\n{with_line_feeds(lore.content)}\n"


def _edited_body(note: Note, lore: Lore, changed: Collection[str]) -> str:
    if note.verbatim:
        return _whole_body(lore)
    if "content" in changed:
        prose.rewrite(note.lines, with_line_feeds(lore.content))
    if "title" in changed:
        heading = f"# {' '.join(lore.title.split())}"
        if note.heading:
            unseen = [mark.source for mark in note.heading.marks if mark.kind != "widget" and not mark.shown]
            note.heading.source = " ".join([heading, *unseen])
        else:
            note.lines[:0] = [prose.NoteLine(heading), prose.NoteLine("")]
    return "\n".join(line.source for line in note.lines)


def _set_own(front: FrontMatter, own: dict[str, Any]) -> None:
    if own != as_object(front.typed(OWN)):
        front.set(OWN, own or None)


def _set_tags(note: Note, wanted: dict[str, Any], changed: Collection[str], conventions: Conventions) -> None:
    fields, markers = note.front.fields(), conventions.markers()
    if "rules.constant" in changed and "constant" in fields:
        note.front.set("constant", wanted["rules.constant"])
    held = tags_of(fields)
    if "tags" in changed:
        dropped, added = [tag for tag in note.lore.tags if tag not in wanted["tags"]], wanted["tags"]
        added = [
            tag
            for tag in added
            if tag not in note.lore.tags and tag.strip().lstrip("#").casefold() not in conventions.own_tags()
        ]
    else:
        dropped, added = [], []
    for tag, (name, value) in markers.items():
        if name in changed:
            (added if wanted[name] == value else dropped).append(tag)
    if conventions.tags.guide_tag in dropped and note.lore.visibility == "guide":
        # That tag alone may have made the note an entry.
        added.append(conventions.tags.tag)
    gone = {tag.casefold() for tag in dropped} - {tag.casefold() for tag in added}
    kept = [tag for tag in held if tag.casefold() not in gone]
    tags = kept + [tag for tag in added if tag.casefold() not in {each.casefold() for each in kept}]
    if tags != held:
        listed = fields["tags"] if isinstance(fields.get("tags"), list) else []
        spelt = {tag.lstrip("#"): tag for tag in listed}
        note.front.set("tags", [spelt.get(tag, tag) for tag in tags] or None)


def _set_fields(
    note: Note, wanted: dict[str, Any], changed: Collection[str], conventions: Conventions
) -> None:
    for name, spelling in SPELLINGS.items():
        if name in changed and (note.tagged or not spelling.needs_tag):
            # Without the field, an untagged note's keys are its names.
            blank = wanted[name] == DEFAULTS[name] and (note.tagged or name != "keys")
            _set(note.front, spelling.name, None if blank else spelling.codec.write(wanted[name]))
    if "rules.gates" in changed and note.tagged:
        for name, gate in conventions.gates.items():
            if wanted["rules.gates"].get(gate) != note.lore.rules.gates.get(gate):
                _set(note.front, name, wanted["rules.gates"].get(gate))


def _set(front: FrontMatter, name: str, value: Any) -> None:
    before = front.text
    front.set(name, value)
    try:
        front.fields()
    except BrokenFrontMatterError:
        # Another field refers to this one by an anchor.
        front.text = before


def with_tag(path: str, text: str, conventions: Conventions) -> str:
    """The note with the lorebook tag."""
    if read_note(path, text, conventions).tagged:
        return text
    front, body = FrontMatter.split(with_line_feeds(text))
    front.set("tags", [*tags_of(front.fields()), conventions.tags.tag])
    return f"{front}{body}"
