"""Paths as people type them."""

import os
from pathlib import Path


def as_path(typed: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. A name that only starts with one, as `~draft.md` does, stays."""
    try:
        return Path(typed).expanduser()
    except (RuntimeError, ValueError):
        return Path(typed)
