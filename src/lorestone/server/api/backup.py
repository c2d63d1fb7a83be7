"""The whole codex as one file."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from lorestone import backups
from lorestone.facade import opening
from lorestone.server.api.campaigns import Kept
from lorestone.server.api.files import TAKES_A_FILE
from lorestone.server.dependencies import OnceSaved, TheRuntime

router = APIRouter(tags=["files"])

_TYPE = "application/vnd.sqlite3"


@router.get("/backup", response_class=FileResponse, responses={200: {"content": {_TYPE: {"schema": {}}}}})
def download_backup(runtime: TheRuntime) -> FileResponse:
    """A consistent copy of the whole codex."""
    folder = Path(tempfile.mkdtemp(prefix="lorestone-"))
    try:
        backups.back_up(runtime.database, copy := folder / runtime.database.namesake.name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return FileResponse(
        copy, media_type=_TYPE, filename=copy.name, background=BackgroundTask(shutil.rmtree, folder)
    )


@router.put("/backup", openapi_extra=TAKES_A_FILE)
async def restore_backup(request: Request, runtime: TheRuntime) -> Kept:
    """Replace the whole codex with the backup that is sent. The replaced one is kept beside it."""
    with backups.scratch_folder(runtime.database) as folder:
        with (upload := Path(folder) / "upload.codex").open("wb") as file:
            async for piece in request.stream():
                file.write(piece)
        await asyncio.to_thread(request.app.state.relay.turns.wait_until_saved)
        return Kept(backup=str(await asyncio.to_thread(opening.restore, runtime, upload)))


@router.get("/backup/kept")
def list_kept_copies(runtime: TheRuntime) -> list[backups.KeptCopy]:
    """The copies that were made before something was deleted, replaced or upgraded. The latest first."""
    return backups.kept_copies(runtime.database)


@router.post("/backup/kept/{name}/restore", dependencies=[OnceSaved])
def restore_kept_copy(runtime: TheRuntime, name: str) -> Kept:
    """Replace the whole codex with one of them. The replaced one is kept too."""
    return Kept(backup=str(opening.go_back_to(runtime, name)))
