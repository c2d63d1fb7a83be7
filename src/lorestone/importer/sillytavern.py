"""A SillyTavern folder: each character or group comes with its lorebooks and chats, as one campaign."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lorestone import importer
from lorestone.core.entry import Frozen
from lorestone.core.errors import LorestoneError, NotFoundError
from lorestone.core.reports import ImportReport
from lorestone.core.text import as_path
from lorestone.formats import card
from lorestone.formats.document import Choices
from lorestone.formats.source import Source, as_object
from lorestone.importer.destination import as_name
from lorestone.runtime import Runtime

# From the program's folder or its `data`, to the default user's; and to where old releases kept it all.
_WAYS_IN = ("", "data/default-user", "default-user", "public", "..")


class Found(Frozen):
    """What can be ticked. Its files are named from the user's folder."""

    id: str
    kind: Literal["character", "group", "lorebook"]
    name: str
    cards: list[str] = Field(default_factory=list)
    books: list[str] = Field(default_factory=list)
    # The latest last.
    chats: list[str] = Field(default_factory=list)


class Brought(Frozen):
    campaign: str
    reports: list[ImportReport]
    # Files that couldn't be read. The rest came without them.
    problems: list[str]


def user_folder(typed: str | os.PathLike[str]) -> Path:
    # Windows copies a path with quotes around it.
    given = as_path(os.fspath(typed).strip().strip("\"'"))
    with suppress(OSError, ValueError):
        for folder in (*(given / each for each in _WAYS_IN), *sorted(given.glob("data/*"))):
            if (folder / "characters").is_dir() and (folder / "settings.json").is_file():
                return folder.resolve()
    raise NotFoundError(
        f"{given} holds no SillyTavern. Give the folder that has its Start.bat or start.sh in it."
    )


def contents(folder: Path) -> list[Found]:
    """Lorebooks that go with no character or group are listed by themselves."""
    settings = _fields(folder / "settings.json")
    worlds = as_object(as_object(settings.get("world_info_settings", settings)).get("world_info"))
    extra = {
        each.get("name"): each.get("extraBooks") for each in map(as_object, _list(worlds.get("charLore")))
    }
    books = {each.stem: _below(folder, each) for each in sorted(folder.glob("worlds/*.json"))}

    def among_books(*names: object) -> list[str]:
        wanted = (*names, *_list(worlds.get("globalSelect")))
        return list(dict.fromkeys(books[each] for each in wanted if isinstance(each, str) and each in books))

    characters: dict[str, Found] = {}
    for picture in sorted(folder.glob("characters/*.png")):
        name, world = _name_and_world(picture)
        characters[picture.name] = Found(
            id=(file := _below(folder, picture)),
            kind="character",
            name=name,
            cards=[file],
            books=among_books(world, *_list(extra.get(picture.stem))),
            chats=_by_age(folder, (folder / "chats" / picture.stem).glob("*.jsonl")),
        )
    found = [
        *characters.values(),
        *(_group(folder, each, characters) for each in sorted(folder.glob("groups/*.json"))),
    ]
    bound = {book for each in found for book in each.books}
    loose = (
        Found(id=file, kind="lorebook", name=name, books=[file])
        for name, file in books.items()
        if file not in bound
    )
    return [*found, *loose]


def bring(runtime: Runtime, folder: Path, found: Found) -> Brought:
    """Each file is an import of its own, so a damaged one holds up no other. Bringing it again merges."""
    campaign = None if found.kind == "character" else as_name(found.name)
    stored, problems = list[importer.Imported](), list[str]()
    for file in (*found.cards, *found.books, *found.chats):
        # SillyTavern reads the lorebook that a card names, and not the older copy in the card.
        is_apart = file in found.cards and f"worlds/{_name_and_world(folder / file)[1]}.json" in found.books
        try:
            stored += importer.store(
                runtime,
                campaign,
                [Source.open(folder / file)],
                # A member's own chats are not the group's.
                claim=found.kind != "group",
                choices=Choices(card_book=not is_apart),
            )
        except LorestoneError as error:
            problems.append(str(error))
            campaign = campaign or as_name(found.name)
            continue
        campaign = stored[-1].report.campaign
    runtime.campaign(campaign, create=True)
    return Brought(campaign=campaign or "", reports=importer.publish(runtime, stored), problems=problems)


def _group(folder: Path, file: Path, characters: dict[str, Found]) -> Found:
    group = _fields(file)
    members = [characters[each] for each in map(str, _list(group.get("members"))) if each in characters]
    played = set(map(str, _list(group.get("chats"))))
    return Found(
        id=_below(folder, file),
        kind="group",
        name=str(group.get("name") or file.stem),
        cards=[each.id for each in members],
        books=list(dict.fromkeys(book for each in members for book in each.books)),
        chats=_by_age(folder, (each for each in folder.glob("group chats/*.jsonl") if each.stem in played)),
    )


def _name_and_world(picture: Path) -> tuple[str, object]:
    with suppress(LorestoneError):
        if card.detect(source := Source.open(picture)) and (character := card.read(source).character):
            return character.name, as_object(character.card.get("extensions")).get("world")
    return picture.stem, None


def _fields(file: Path) -> dict[str, Any]:
    with suppress(LorestoneError):
        return Source.open(file).fields
    return {}


def _list(value: object) -> Sequence[object]:
    return value if isinstance(value, list) else ()


def _by_age(folder: Path, files: Iterable[Path]) -> list[str]:
    return [_below(folder, each) for each in sorted(files, key=lambda each: each.stat().st_mtime)]


def _below(folder: Path, file: Path) -> str:
    return file.relative_to(folder).as_posix()
