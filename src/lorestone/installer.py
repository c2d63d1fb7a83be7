"""Putting the extensions where their chat clients look for them."""

import filecmp
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorestone import disk
from lorestone.core.errors import InvalidError, StorageError
from lorestone.core.text import as_path

_PACKAGE = Path(__file__).parent
# Where each kind of folder that a user may name keeps its extensions, by something that only it holds.
_SILLYTAVERN = {
    "public/scripts/extensions.js": "public/scripts/extensions/third-party",
    "default-user/settings.json": "default-user/extensions",
    "settings.json": "extensions",
}


class Installed(NamedTuple):
    folder: Path
    # Where the extension that was there is kept, if it differed.
    replaced: Path | None


def into_sillytavern(path: Path) -> Installed:
    """Its own folder installs for all its users, its data folder for the default one, a user's for that."""
    path = as_path(path)
    for sign, place in _SILLYTAVERN.items():
        if (path / sign).is_file():
            return _copy("sillytavern", "manifest.json", path / place / "lorestone")
    raise InvalidError(f"{path} is not SillyTavern's folder. Name the one that holds its server.js.")


def for_lumiverse(path: Path) -> Installed:
    return _copy("lumiverse", "spindle.json", as_path(path))


def _copy(client: str, manifest: str, target: Path) -> Installed:
    # A wheel has them inside the package, and a checkout beside its source.
    home = next(
        each for each in (_PACKAGE / "extensions", _PACKAGE.parents[1] / "extensions") if each.is_dir()
    )
    try:
        if target.exists() and any(target.iterdir()) and not _is_ours(target / manifest):
            raise InvalidError(f"{target} holds something else. Name an empty folder, or move that away.")
        ours = [each.relative_to(home / client) for each in (home / client).rglob("*") if each.is_file()]
        differing = filecmp.cmpfiles(home / client, target, ours, shallow=False)[1]
        kept = disk.keep_replaced(target) if differing else None
        shutil.copytree(home / client, target, dirs_exist_ok=True)
    except OSError as error:
        raise StorageError(f"{target} can't be written: {error.strerror or error}.") from None
    return Installed(target, kept)


def _is_ours(manifest: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        return bool(json.loads(manifest.read_bytes()).get("author") == "Lorestone")
    return False
