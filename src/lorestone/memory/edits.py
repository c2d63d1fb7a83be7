"""A model's edits as changes. A fragment must never take the place of a whole text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Entry, unaware
from lorestone.core.errors import InvalidError
from lorestone.core.view import have_same_readers

# A text may lose half its length in one rewrite, or this many characters.
_LEAST_KEPT, _SMALL_LOSS = 0.5, 60
_INHERITED = {
    "kind",
    "tags",
    "thread",
    "since",
    "until",
    "visibility",
    "known_to",
    "revealed_by",
    "enabled",
    "node_id",
    "rules",
}


class TextPart(NamedTuple):
    title: str
    content: str
    keys: list[str]


def appended(entry: Entry, addition: str) -> str:
    addition = addition.strip()
    if not addition:
        raise InvalidError(f"There is nothing to add to {entry.label}. Give the new fact as `content`.")
    # Models often send the old text again with the new fact at its end.
    if entry.content.strip() and addition.startswith(entry.content.strip()):
        return addition
    if addition in entry.content.splitlines():
        return entry.content
    return "\n".join(filter(None, (entry.content.rstrip(), addition)))


def with_passage_replaced(entry: Entry, passage: str, replacement: str) -> str:
    found = entry.content.count(passage) if passage.strip() else 0
    if found != 1:
        fault = f"stands {found} times in" if found else "is not in"
        raise InvalidError(
            f"That passage {fault} {entry.label}. Copy, as `passage`, words that stand exactly once in its "
            f"text: {entry.content}"
        )
    return keeping_its_secret(entry, entry.content.replace(passage, replacement))


def rewritten(entry: Entry, content: str) -> str:
    if _loses_too_much(entry.content, content):
        raise InvalidError(
            f"That would drop most of {entry.label}. Send its complete text, or change part of it with the "
            "mode append or replace."
        )
    return keeping_its_secret(entry, content)


def merged(entries: Sequence[Entry], title: str, content: str) -> list[Change]:
    """The first takes in the others, which go to the bin."""
    first, *others = entries
    if not others:
        raise InvalidError("A merge needs two different entries. Name them in `entries`.")
    for other in others:
        if not have_same_readers(first, other):
            raise InvalidError(
                f"{first.label} and {other.label} are not known to the same people. Leave them apart."
            )
        if other.fields:
            raise InvalidError(
                f"{other.label} is a tracker whose fields would be lost. Name it first, or leave it."
            )
    together = "\n\n".join(dict.fromkeys(each.content.strip() for each in entries if each.content.strip()))
    if content.strip() and _loses_too_much(max((each.content for each in entries), key=len), content):
        raise InvalidError(
            "That would drop most of what these entries say. Send the complete merged text, or leave "
            "`content` out to have their texts joined."
        )
    title = title.strip() or first.title
    fields: dict[str, Any] = {
        "title": title,
        "content": keeping_its_secret(first, content.strip() or together),
    }
    if notes := "\n\n".join(dict.fromkeys(filter(None, (each.gm_notes for each in entries)))):
        fields["gm_notes"] = notes
    for name in ("keys", "aliases", "tags", "links"):
        fields[name] = list(dict.fromkeys(item for each in entries for item in getattr(each, name)))
    # The story goes on using the old names.
    old_titles = (each.title for each in entries if each.title not in ("", title))
    fields["aliases"] = list(dict.fromkeys([*fields["aliases"], *old_titles]))
    return [revision_of(first, fields), *(revision_of(other, {"deleted": True}) for other in others)]


def split(entry: Entry, parts: Sequence[TextPart]) -> list[Change]:
    """The first part stays in the entry. The others are new, and as hidden as it is."""
    if len(parts) < 2 or not all(part.title.strip() and part.content.strip() for part in parts):
        raise InvalidError("A split needs two or more `parts`, each with a title and a content.")
    if _loses_too_much(entry.content, " ".join(part.content for part in parts)):
        raise InvalidError(
            f"Those parts drop most of {entry.label}. Share out all of its text: {entry.content}"
        )
    first, *others = (part._replace(content=keeping_its_secret(entry, part.content)) for part in parts)
    inherited = entry.model_dump(include=_INHERITED)
    return [
        revision_of(entry, first._asdict() | {"keys": first.keys or entry.keys}),
        *(Change(book_id=entry.book_id, fields=inherited | part._asdict()) for part in others),
    ]


def _loses_too_much(before: str, after: str) -> bool:
    had, has = len(before.strip()), len(after.strip())
    return bool(had) and (not has or (has < had * _LEAST_KEPT and had - has > _SMALL_LOSS))


def keeping_its_secret(entry: Entry, content: str) -> str:
    """A mark at the start of the text is all that hides some entries."""
    if unaware(entry) and unaware(entry.model_copy(update={"content": content})) != unaware(entry):
        return f"{entry.content[: entry.content.index(']') + 1]} {content}"
    return content
