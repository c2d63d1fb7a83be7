"""Bringing characters, lorebooks and chats over from a SillyTavern folder on the server's machine."""

from fastapi import APIRouter
from pydantic import Field

from lorestone.core.entry import Frozen
from lorestone.core.errors import NotFoundError
from lorestone.importer import sillytavern
from lorestone.importer.sillytavern import Brought, Found
from lorestone.server.dependencies import TheRuntime

router = APIRouter(prefix="/sillytavern", tags=["sillytavern"])


class Ticked(Frozen):
    folder: str
    ids: list[str] = Field(min_length=1)


@router.get("")
def list_sillytavern_folder(folder: str) -> list[Found]:
    """Its characters and groups, each with the files that go with it, and its other lorebooks."""
    return sillytavern.contents(sillytavern.user_folder(folder))


@router.post("")
def bring_from_sillytavern(runtime: TheRuntime, ticked: Ticked) -> list[Brought]:
    """Each into a campaign of its own. The folder is only read."""
    folder = sillytavern.user_folder(ticked.folder)
    found = {each.id: each for each in sillytavern.contents(folder)}
    if gone := [each for each in ticked.ids if each not in found]:
        raise NotFoundError(f"{gone[0]} is no longer in that folder. Look again.")
    return [sillytavern.bring(runtime, folder, found[each]) for each in ticked.ids]
