"""Using Lorestone from a phone on the same network."""

import asyncio
import re
from itertools import count

from fastapi import APIRouter, Request

from lorestone import access_tokens
from lorestone.core.entry import Frozen
from lorestone.runtime import Runtime
from lorestone.server.dependencies import TheRuntime
from lorestone.server.guard import prefix_of

router = APIRouter(prefix="/phone", tags=["phone"])


class PhoneAccess(Frozen):
    # On the local network. Empty while it is off.
    address: str
    # With a new owner's token in it, and the same as a picture's address. They are given once.
    link: str = ""
    qr_code: str = ""


@router.get("")
def get_phone_access(request: Request) -> PhoneAccess:
    return PhoneAccess(address=request.app.state.phone.address)


@router.post("")
async def let_a_phone_in(request: Request, runtime: TheRuntime) -> PhoneAccess:
    """Listens on the local network from now on. Phones that were let in before stay in."""
    import segno

    listener = request.app.state.phone
    listener.open()
    link = f"{listener.address}{prefix_of(await asyncio.to_thread(_new_token, runtime))}/"
    picture = segno.make(link, micro=False).svg_data_uri(scale=6, light="white")
    return PhoneAccess(address=listener.address, link=link, qr_code=picture)


@router.delete("", status_code=204)
async def shut_phones_out(request: Request, runtime: TheRuntime) -> None:
    """Stops listening there, and revokes their tokens."""
    request.app.state.phone.close()
    await asyncio.to_thread(_revoke_tokens, runtime)


def _new_token(runtime: Runtime) -> str:
    taken = {each.name.casefold() for each in access_tokens.grants(runtime)}
    runtime.configure({"web.phone": True})
    return access_tokens.issue(
        runtime, next(name for n in count(1) if (name := f"phone {n}") not in taken), "owner"
    )


def _revoke_tokens(runtime: Runtime) -> None:
    runtime.configure({"web.phone": None})
    for each in access_tokens.grants(runtime):
        if re.fullmatch(r"phone \d+", each.name):
            access_tokens.revoke(runtime, each.name)
