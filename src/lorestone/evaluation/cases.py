"""A case, and the folder of a labelled set: `cases.jsonl`, and `books/WORLD.json` or `chats/WORLD.jsonl`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from lorestone.chats.messages import story_in
from lorestone.core.chat import Message
from lorestone.core.errors import FormatError, InvalidError, NotFoundError
from lorestone.formats.source import Source

_CASES = "cases.jsonl"
_Texts = Annotated[list[Annotated[str, Field(pattern=r"\S")]], Field(min_length=1)]
_TEXTS, _EVIDENCE = TypeAdapter(_Texts), TypeAdapter(Annotated[list[_Texts], Field(min_length=1)])


@dataclass(frozen=True, slots=True)
class Case:
    campaign: str
    messages: Sequence[Mapping[str, Any] | Message]
    # The ids of the entries that should be recalled.
    gold: frozenset[str] = frozenset()
    character: str | None = None


@dataclass(frozen=True, slots=True)
class CaseRow:
    """A case as its file has it. Its gold is the book's own uids."""

    where: str
    book: Path
    messages: list[dict[str, Any]]
    gold: list[str]


@dataclass(frozen=True, slots=True)
class Question:
    """A case of an evidence set."""

    # A book or a chat.
    world: Path
    # The `question`, and where the case has it, the same `buried` amid other text.
    wordings: dict[str, str]
    # In pieces, each a list of sentences.
    evidence: list[list[str]]


def find_sets(folder: Path) -> list[Path]:
    """The folder itself if it is a set, else the sets in it."""
    if not folder.is_dir():
        cure = "For a chat log, use --chat FILE." if folder.exists() else "Check the path."
        raise NotFoundError(f"There is no folder {folder}. {cure}")
    if (folder / _CASES).is_file():
        return [folder]
    if found := sorted(path.parent for path in folder.glob(f"*/{_CASES}")):
        return found
    raise NotFoundError(f"{folder} holds no set. A set is a folder with {_CASES} and books/WORLD.json.")


def read_lines(folder: Path) -> list[CaseRow | Question]:
    path = folder / _CASES
    books = {book.stem: book for book in (*folder.glob("chats/*.jsonl"), *folder.glob("books/*.json"))}
    lines = []
    # Not `splitlines`: JSON leaves U+2028 unescaped in a string.
    for number, text in enumerate(Source.open(path).text.split("\n"), 1):
        if text.strip():
            where = f"{path}, line {number}"
            try:
                lines.append(_line(where, text, books))
            except InvalidError as error:
                raise FormatError(f"{where}: {error}") from None
    if not lines:
        raise FormatError(f"{path} has no cases. Write one JSON object a line.")
    if len(set(map(type, lines))) > 1:
        raise FormatError(f"{path} has cases with gold and cases with evidence. Make two sets of them.")
    return lines


def _line(where: str, text: str, books: Mapping[str, Path]) -> CaseRow | Question:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"This is not JSON ({getattr(error, 'msg', error)}).") from None
    if not isinstance(fields, dict):
        raise InvalidError("A case is a JSON object with world, messages and gold.")
    needed = ("world", "question", "evidence") if "question" in fields else ("world", "messages", "gold")
    if missing := [name for name in needed if name not in fields]:
        raise InvalidError(f"The case has no {' and no '.join(missing)}.")
    world = fields["world"]
    if not isinstance(world, str) or world not in books:
        raise InvalidError(
            f"There is no books/{world}.json. The set has: {', '.join(sorted(books)) or 'none'}."
        )
    if "question" in fields:
        return _question(books[world], fields)
    messages, gold = fields["messages"], fields["gold"]
    if not story_in(messages).messages:
        raise InvalidError("The case has no message from the user or the assistant.")
    if not isinstance(gold, list) or not all(type(uid) in (int, str) for uid in gold):
        raise InvalidError("Its gold must be a list of uids, such as [3, 17].")
    return CaseRow(where, books[world], messages, [str(uid) for uid in gold])


def _question(world: Path, fields: Mapping[str, Any]) -> Question:
    wordings = {name: fields[name] for name in ("question", "buried") if name in fields}
    try:
        _TEXTS.validate_python(list(wordings.values()))
        return Question(world, wordings, _EVIDENCE.validate_python(fields["evidence"]))
    except ValidationError:
        raise InvalidError(
            'Its question must be text, and its evidence lists of sentences, such as [["We paid in salt."]].'
        ) from None
