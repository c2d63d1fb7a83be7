"""Copies of the files that Lorestone writes over."""

import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from lorestone.core.errors import StorageError
from lorestone.store.keyfile import data_folder

_KEPT = 50


def keep(path: Path) -> Path:
    """A file or a folder, under its own name in the data folder. Only the latest are kept."""
    home = data_folder() / "replaced"
    try:
        home.mkdir(parents=True, exist_ok=True)
        kept = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S-%f}-", dir=home)) / path.name
        if path.is_dir():
            shutil.copytree(path, kept, symlinks=True)
        else:
            shutil.copy2(path, kept)
    except OSError as error:
        raise StorageError(
            f"{path} was left as it is, since no copy of it can be kept in {home}: {error.strerror or error}."
        ) from None
    for old in sorted(home.glob("[0-9]*"))[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return kept
