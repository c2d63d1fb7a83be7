"""One call to a model. Calls run on an event loop of their own, so that any thread may wait for one."""

import asyncio
import json
import re
import threading
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import httpx

from lorestone.core.errors import UnavailableError
from lorestone.core.text import well_formed
from lorestone.core.tokens import estimate_tokens
from lorestone.llm.dialects import Reply, Request, dialect_of
from lorestone.llm.endpoint import Endpoint

_T = TypeVar("_T")
_RETRIES = 3
_CURES = {
    401: "Check the connection's key",
    402: "Check the account's credit",
    403: "Check the connection's key",
    404: "Check the model's name, and that the address is the base URL, which often ends in /v1",
    429: "Wait a while, or raise models.gap",
}
_STARTING = threading.Lock()


def call(endpoint: Endpoint, request: Request, seconds: float) -> Reply:
    """The whole call ends within `seconds`, however slowly the answer trickles. Then it hangs up."""
    try:
        return _wait_for(_in_time(endpoint, request, seconds))
    except TimeoutError:
        raise UnavailableError(
            f"The model at {endpoint.host} didn't answer in time. Raise the timeout, or use a quicker model."
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # The error's own text may quote a header or the address, and so a key.
        what = "can't be reached" if isinstance(error, httpx.ConnectError) else "broke off"
        raise UnavailableError(
            f"The model at {endpoint.host} {what} ({type(error).__name__}). Check that it is running."
        ) from None


def _wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    with _STARTING:
        loop = _loop()
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="lorestone-models", daemon=True).start()
    return loop


@cache
def _client() -> httpx.AsyncClient:
    # An idle connection that the server has just closed would count as a failure of the model.
    return httpx.AsyncClient(timeout=None, limits=httpx.Limits(max_connections=None, keepalive_expiry=2))


async def _in_time(endpoint: Endpoint, request: Request, seconds: float) -> Reply:
    deadline = asyncio.get_running_loop().time() + seconds
    async with asyncio.timeout_at(deadline):
        response = await _send(endpoint, request)
        for _ in range(_RETRIES):
            pause = _pause_asked(response)
            if pause is not None and asyncio.get_running_loop().time() + 2 * pause < deadline:
                await asyncio.sleep(pause)
            elif adapted := _adapted(request, response):
                request = adapted
            else:
                break
            response = await _send(endpoint, request)
    return _read(endpoint, request, response)


async def _send(endpoint: Endpoint, request: Request) -> httpx.Response:
    dialect = dialect_of(endpoint.provider)
    # Built apart from the client, it carries no cookie.
    sent = httpx.Request(
        "POST",
        endpoint.address(dialect.path(request.model)),
        headers={"content-type": "application/json", "user-agent": "lorestone", **endpoint.headers},
        content=json.dumps(dialect.write(request)),
    )
    return await _client().send(sent)


def _pause_asked(response: httpx.Response) -> float | None:
    after = response.headers.get("retry-after", "")
    return float(after) if response.status_code >= 429 and re.fullmatch(r"\d+(\.\d+)?", after) else None


def _adapted(request: Request, response: httpx.Response) -> Request | None:
    """Reasoning models refuse what all others take, and say which field it was."""
    if response.status_code != 400:
        return None
    if "max_completion_tokens" in response.text and not request.renamed_cap:
        return replace(request, renamed_cap=True)
    if "temperature" in response.text and request.temperature is not None:
        return replace(request, temperature=None)
    return None


def _read(endpoint: Endpoint, request: Request, response: httpx.Response) -> Reply:
    if not response.is_success:
        raise _refusal(endpoint, response)
    try:
        reply = dialect_of(endpoint.provider).read(response.json())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise _refusal(endpoint, response) from None
    counts = {
        "calls": 1,
        "input_tokens": reply.usage.input_tokens or estimate_tokens(request.prompt.text),
        "output_tokens": reply.usage.output_tokens or estimate_tokens(reply.text),
    }
    return replace(reply, text=well_formed(reply.text), usage=reply.usage.model_copy(update=counts))


def _refusal(endpoint: Endpoint, response: httpx.Response) -> UnavailableError:
    status = response.status_code
    # A refused key is quoted in part, which can't be searched for.
    said = "" if status in (401, 403) else " ".join(endpoint.without_keys(_complaint(response)).split())[:200]
    if response.is_success and not said:
        what, cure = f"didn't answer as {endpoint.provider} does", "Check the provider and the address"
    elif response.is_redirect:
        # Following it would take the key to an address that the user didn't set.
        what, cure = "redirects elsewhere", "Give the connection its final address"
    else:
        what, cure = f"answered {status}" + (f" ({said})" if said else ""), _CURES.get(status, "")
    return UnavailableError(f"The model at {endpoint.host} {what}." + (f" {cure}." if cure else ""))


def _complaint(response: httpx.Response) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        body = response.json()
        body = body[0] if isinstance(body, list) else body
        error = body.get("error", body)
        message = error if isinstance(error, str) else error["message"]
        return well_formed(message) if isinstance(message, str) else ""
    return ""
