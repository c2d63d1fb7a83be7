"""Making, knowing and revoking tokens."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import get_args
from urllib.parse import urlsplit

from lorestone.core.access import Grant, TokenRole
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.settings.server import is_web_address
from lorestone.runtime import Runtime
from lorestone.store import access_tokens
from lorestone.store.tables import as_datetime, now

# It tells a token of ours from a provider's key, which travels in the same headers.
TOKEN_PREFIX = "lst_"


def issue(
    runtime: Runtime, name: str, role: TokenRole, campaigns: Sequence[str] = (), origin: str = ""
) -> str:
    """The token, which can't be had again. An extension's takes the place of its earlier one."""
    if not (name := name.strip()) or not name.isprintable():
        raise InvalidError("A token needs a name, such as that of the player who will use it.")
    if role not in get_args(TokenRole):
        raise InvalidError(f"There is no role {role}. There are: {', '.join(get_args(TokenRole))}.")
    ids = [runtime.campaign(each).id for each in campaigns]
    grant = Grant(name=name, role=role, campaigns=ids, origin=origin, created_at=as_datetime(now()))
    token = TOKEN_PREFIX + secrets.token_urlsafe(24)
    with runtime.database.write() as connection:
        grants = access_tokens.every(connection)
        for digest, earlier in list(grants.items()):
            if earlier.name.casefold() == name.casefold():
                if not earlier.role == role == "extension":
                    raise InvalidError(f"There is a token named {name}. Revoke it, or choose another name.")
                del grants[digest]
        access_tokens.replace_all(connection, grants | {_digest(token): grant})
    return token


def pair(runtime: Runtime, address: str, campaigns: Sequence[str] = ()) -> str:
    """A token for the extension in the chat client at this address."""
    origin = origin_of(address)
    return issue(runtime, origin, "extension", campaigns, origin)


def revoke(runtime: Runtime, name: str) -> None:
    with runtime.database.write() as connection:
        grants = access_tokens.every(connection)
        kept = {digest: each for digest, each in grants.items() if each.name.casefold() != name.casefold()}
        if len(kept) == len(grants):
            there = ", ".join(each.name for each in grants.values()) or "none"
            raise NotFoundError(f"There is no token named {name}. There are: {there}.")
        access_tokens.replace_all(connection, kept)


def grants(runtime: Runtime) -> list[Grant]:
    return list(runtime.cached("tokens", access_tokens.every).values())


def grant_of(runtime: Runtime, token: str) -> Grant | None:
    return runtime.cached("tokens", access_tokens.every).get(_digest(token))


def origin_of(address: str) -> str:
    """As a browser writes it."""
    if not is_web_address(address := address.strip()):
        raise InvalidError(
            "A site's address is written as http://127.0.0.1:8000, with its http:// or https://."
        )
    parts = urlsplit(address.lower())
    usual = {"http": ":80", "https": ":443"}[parts.scheme]
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].removesuffix(usual)}"


def _digest(token: str) -> str:
    # A token is 192 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
