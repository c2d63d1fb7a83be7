"""From a vault's location to its place, and to links that open its notes."""

from pathlib import Path
from urllib.parse import quote

from lorestone.core.errors import InvalidError
from lorestone.core.settings.proxy import is_web_address, may_hold_a_key
from lorestone.core.text import as_path
from lorestone.store.keyfile import get_key
from lorestone.store.vaults import VaultRecord
from lorestone.vault.source import Folder, NoteSource


def is_remote(location: str) -> bool:
    return "://" in location


def checked_location(location: str) -> str:
    """A folder's whole path, or a plain address."""
    if not location.strip() or not location.replace("\u00a0", " ").isprintable():
        raise InvalidError(
            "That is no folder and no address: it is empty or unprintable. Name the vault's folder."
        )
    if not is_remote(location):
        return str(as_path(location).resolve())
    if not is_web_address(location) or may_hold_a_key(location):
        raise InvalidError(
            "A vault's address looks like https://127.0.0.1:27124. Give its key apart, with --ask-key."
        )
    return location.strip().rstrip("/")


def key_name(book_id: str) -> str:
    return f"vault-{book_id}"


def open_place(vault: VaultRecord, key: str | None = None) -> NoteSource:
    if not is_remote(vault.location):
        return Folder(Path(vault.location))
    # A folder can do without httpx, which is slow to import.
    from lorestone.vault.rest import Plugin

    return Plugin(vault.location, key or get_key(key_name(vault.book_id)) or "", vault.certificate)


def certificate_of(location: str) -> str:
    if not is_remote(location):
        return ""
    from lorestone.vault.rest import fetch_certificate

    return fetch_certificate(location)


def note_link(vault: VaultRecord, name: str, path: str) -> str:
    """Obsidian knows a vault by its top folder's name. The plugin doesn't tell that: the book's stands in."""
    if not is_remote(vault.location):
        folder = Path(vault.location)
        top = next((each for each in (folder, *folder.parents) if (each / ".obsidian").is_dir()), folder)
        name, path = top.name, (folder / path).relative_to(top).as_posix()
    return f"obsidian://open?vault={quote(name, safe='')}&file={quote(path.removesuffix('.md'), safe='')}"
