"""The whole codex as one file."""

import shutil
import tempfile
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from lorestone.server.dependencies import TheRuntime
from lorestone.store import backups

router = APIRouter(tags=["files"])

_TYPE = "application/vnd.sqlite3"


@router.get("/backup", response_class=FileResponse, responses={200: {"content": {_TYPE: {"schema": {}}}}})
def download_backup(runtime: TheRuntime) -> FileResponse:
    """A consistent copy. `lorestone backup --restore` puts it back, once the server is stopped."""
    folder = Path(tempfile.mkdtemp(prefix="lorestone-"))
    try:
        backups.back_up(runtime.database, copy := folder / runtime.database.path.name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return FileResponse(
        copy, media_type=_TYPE, filename=copy.name, background=BackgroundTask(shutil.rmtree, folder)
    )
