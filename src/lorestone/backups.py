"""A whole codex as one file, and back."""

import re
import tempfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from lorestone.core.entry import Frozen
from lorestone.core.errors import InvalidError, NotFoundError, StorageError
from lorestone.disk import SIDE_FILES, replacing_file
from lorestone.store import copying, locations, migrations
from lorestone.store.database import Database
from lorestone.store.locations import Location
from lorestone.store.sqlite import duplicate, format_of, take_in_log
from lorestone.store.tables import as_datetime


class KeptCopy(Frozen):
    """The whole codex as it was before something was deleted, replaced or upgraded."""

    name: str
    # Such as `before-deleting` or `replaced`.
    why: str
    made_at: datetime
    size: int


def back_up(database: Database, target: Path) -> Path | None:
    """A file that is there is replaced whole, or not at all. Gives where that one is kept."""
    if database.is_at(target):
        raise InvalidError(f"{target} is the codex itself. Back it up to another file.")
    if Path(f"{target}-wal").exists():
        raise InvalidError(f"{target} is a codex that is in use. Back up to another file.")
    with replacing_file(target) as draft:
        database.copy_to(draft)
        # Someone who forgets `--restore` must not lose the backup that they came for.
        return target.replace(previous(target)) if target.is_file() and target.stat().st_size else None


def previous(backup: Path) -> Path:
    return backup.with_name(f"{backup.stem}.previous{backup.suffix}")


def keep_a_copy(database: Database, why: str) -> Path:
    back_up(database, kept := _dated(database.namesake, why))
    return kept


def kept_copies(database: Database) -> list[KeptCopy]:
    """The latest first."""
    codex = database.namesake
    dated = rf"{re.escape(codex.stem)}\.([a-z-]+)-\d{{8}}-\d{{6}}-\d{{6}}{re.escape(codex.suffix)}"
    pattern = re.compile(rf"{dated}|{re.escape(codex.name)}\.format-\d+\.bak")
    files = {file: file.stat() for file in codex.parent.glob("*") if pattern.fullmatch(file.name)}
    copies = (
        KeptCopy(
            name=file.name,
            why=pattern.sub(r"\1", file.name) or "before-upgrading",
            made_at=as_datetime(stat.st_mtime),
            size=stat.st_size,
        )
        for file, stat in files.items()
    )
    return sorted(copies, key=lambda each: each.made_at, reverse=True)


def kept_file(database: Database, name: str) -> Path:
    if all(each.name != name for each in kept_copies(database)):
        raise NotFoundError(f"No copy named {name} is kept of this codex.")
    return database.namesake.with_name(name)


def check(backup: Path) -> None:
    """Refuses a file that could not be restored."""
    if not backup.is_file():
        raise NotFoundError(f"There is no file {backup}. Check the path.")
    if (version := format_of(backup)) is None:
        raise StorageError(f"{backup} is damaged, or not a codex. Name a file that `lorestone backup` wrote.")
    migrations.check_known(version, str(backup))


def restore(backup: Path, codex: Location) -> Path | None:
    """Gives where the replaced codex is kept, if there was one."""
    check(backup)
    if locations.is_url(codex):
        return _restore_on_server(backup, codex)
    return _restore_file(backup, locations.as_file(codex).resolve())


def _restore_file(backup: Path, codex: Path) -> Path | None:
    """The one that is there need not be sound."""
    if backup.resolve() == codex:
        raise InvalidError(f"{backup} is the codex itself. Name a backup of it.")
    with replacing_file(codex) as draft:
        duplicate(backup, draft)
        kept = _set_aside(codex) if codex.exists() else None
        for suffix in SIDE_FILES:
            # Left in place, another database's log would be played into this one.
            with suppress(FileNotFoundError):
                side = Path(f"{codex}{suffix}")
                side.replace(f"{kept}{suffix}") if kept else side.unlink()
    return kept


def _restore_on_server(backup: Path, url: Location) -> Path | None:
    is_new = not locations.exists(url)
    with closing(locations.open_database(url)) as database, scratch_folder(database) as folder:
        with replacing_file(copy := Path(folder) / backup.name) as draft:
            duplicate(backup, draft)
        if is_new:
            copying.copy(copy, url)
            return None
        kept = keep_a_copy(database, "replaced")
        copying.replace_contents(database, copy)
        return kept


def scratch_folder(database: Database) -> tempfile.TemporaryDirectory[str]:
    """Where its copies are kept, since a backup may be larger than the system's temporary folder allows."""
    folder = database.namesake.parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder)
    except OSError as error:
        raise StorageError(f"{folder} can't be written: {error.strerror}.") from None


def _dated(codex: Path, why: str) -> Path:
    return codex.with_name(f"{codex.stem}.{why}-{datetime.now():%Y%m%d-%H%M%S-%f}{codex.suffix}")


def _set_aside(codex: Path) -> Path:
    take_in_log(codex)
    return codex.replace(_dated(codex, "replaced"))
