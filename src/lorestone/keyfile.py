"""The private file for keys and tokens. It lies outside every codex, and only its owner can read it."""

import json
import os
import re
from pathlib import Path

import platformdirs

from lorestone.core.errors import StorageError
from lorestone.disk import home_folder, replacing_file


def key_path() -> Path:
    return (home_folder() or platformdirs.user_config_path("lorestone", appauthor=False)) / "keys.json"


def get_key(name: str) -> str | None:
    """From the environment, as `LORESTONE_KEY_NAME`, or else from the file."""
    return os.environ.get("LORESTONE_KEY_" + re.sub(r"\W", "_", name).upper()) or _load().get(name)


def key_names() -> list[str]:
    return sorted(_load())


def set_key(name: str, key: str | None) -> None:
    """`None` forgets it."""
    # Slow to import, and most commands only read.
    from filelock import FileLock

    path = key_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(path.with_suffix(".lock")), replacing_file(path) as draft:
            keys = {other: value for other, value in (_load() | {name: key}).items() if value}
            draft.write_text(json.dumps(keys, indent=2), encoding="utf-8")
    except OSError as error:
        raise StorageError(f"{path} can't be written: {error.strerror}.") from None


def _load() -> dict[str, str]:
    path = key_path()
    try:
        keys = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise StorageError(f"{path} can't be read: {error.strerror}.") from None
    except ValueError:
        keys = None
    if not isinstance(keys, dict):
        raise StorageError(f"{path} is not a JSON object of names and keys. Mend it or delete it.")
    return keys
