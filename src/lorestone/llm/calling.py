"""One call to a model. Calls run on an event loop of their own, so that any thread may wait for one."""

import asyncio
import re
import threading
import time
import warnings
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, cast

import httpx2
from pydantic_ai import ModelMessage, ModelRequest, ModelResponse, ModelSettings, TextPart, ThinkingPart
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from lorestone.core.connection import Usage
from lorestone.core.errors import UnavailableError
from lorestone.core.text import well_formed
from lorestone.core.tokens import estimate_tokens
from lorestone.llm import providers
from lorestone.llm.endpoint import Endpoint, Reply, Request
from lorestone.llm.overflow import TooLongError, overflow_in

_T = TypeVar("_T")
_RETRIES = 3
# What a reasoning model says of a request that all others take, where its name doesn't give it away.
_OBJECTIONS = ("max_completion_tokens", "temperature")
# Gemini gives the wait in the body, where neither its SDK nor pydantic-ai looks.
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_CURES = {
    401: "Check the connection's key",
    402: "Check the account's credit",
    403: "Check the connection's key",
    404: "Check the model's name, and that the address is the base URL, which often ends in /v1",
    429: "Wait a while, or raise models.gap",
}
# Servers that can't hold an answer to a schema say so in too many ways to tell by the words.
_NO_FORMS = "json_schema"
_STARTING = threading.Lock()

# They tell of a temperature that a model takes none of, and the like, which no user can act on.
warnings.filterwarnings("ignore", category=UserWarning, module="pydantic_ai")


def call(endpoint: Endpoint, request: Request, seconds: float, objections: set[str]) -> Reply:
    """The whole call ends within `seconds`, however slowly the answer trickles. Then it hangs up.

    `objections` are those that this model has made so far, and is added to.
    """
    providers.load(endpoint)
    try:
        response = wait_for(asyncio.wait_for(_persist(endpoint, request, seconds, objections), seconds))
    except TimeoutError:
        raise UnavailableError(
            f"The model at {endpoint.host} didn't answer in time. Raise the timeout, or use a quicker model."
        ) from None
    text = well_formed("".join(part.content for part in response.parts if isinstance(part, TextPart)))
    usage = Usage(
        calls=1,
        input_tokens=response.usage.input_tokens or estimate_tokens(request.prompt.text),
        cached_tokens=response.usage.cache_read_tokens,
        output_tokens=response.usage.output_tokens or estimate_tokens(text),
    )
    return Reply(text, response.finish_reason == "length", usage, response)


def wait_for(work: Coroutine[Any, Any, _T]) -> _T:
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


async def _persist(
    endpoint: Endpoint, request: Request, seconds: float, objections: set[str]
) -> ModelResponse:
    """The SDKs' own retries are off: they repeat any failure, and know of no deadline."""
    deadline, retries = time.monotonic() + seconds, _RETRIES
    while True:
        outlet, known = providers.Outlet(endpoint), set(objections)
        try:
            return await _send(endpoint, outlet, request, seconds, known)
        # What an SDK raises for an answer of the wrong shape is anyone's guess.
        except Exception as error:
            if not isinstance(response := outlet.outcome, httpx2.Response):
                raise _unreached(endpoint, response or error) from None
            delay = _RETRY_DELAY.search(response.text)
            pause = float(delay[1]) if delay else getattr(error, "retry_after", None)
        if response.status_code != 429 and (overflow := overflow_in(response.text)):
            raise TooLongError(str(_refusal(endpoint, response)), overflow)
        if response.status_code == 400:
            objections.update(each for each in _OBJECTIONS if each in response.text)
        if request.prompt.form and objections == known and response.status_code in (400, 422, 501):
            objections.add(_NO_FORMS)
        may_wait = (
            response.status_code >= 429 and pause is not None and time.monotonic() + 2 * pause < deadline
        )
        if not (retries and (may_wait or objections != known)):
            # So it wasn't the form.
            objections.discard(_NO_FORMS)
            raise _refusal(endpoint, response)
        retries -= 1
        await asyncio.sleep(pause if pause and may_wait else 0)


async def _send(
    endpoint: Endpoint, outlet: providers.Outlet, request: Request, seconds: float, objections: set[str]
) -> ModelResponse:
    prompt, talk = request.prompt, request.talk
    settings: dict[str, Any] = {
        "max_tokens": request.max_tokens,
        "max_retries": 0,
        # Without one, Anthropic's SDK demands a stream for a high cap.
        "timeout": seconds + 60,
        "tool_choice": "none" if talk.must_answer else "auto",
        # Later versions refuse a temperature, and other servers of its dialect may not know them.
        "extra_headers": {"anthropic-version": "2023-06-01"} if endpoint.provider == "anthropic" else {},
        "anthropic_cache_instructions": True,
        "openrouter_cache_instructions": True,
    }
    if "temperature" not in objections:
        settings["temperature"] = min(request.temperature, 1 if endpoint.provider == "anthropic" else 2)
    renamed_cap = "max_completion_tokens" in objections
    model = providers.model_for(endpoint, outlet, tools=bool(talk.tools), renamed_cap=renamed_cap)
    messages = talk.messages or [ModelRequest.user_text_prompt(prompt.question, instructions=prompt.system)]
    parameters = ModelRequestParameters(function_tools=[replace(tool, strict=False) for tool in talk.tools])
    if prompt.form and _NO_FORMS not in objections and model.profile.get("supports_json_schema_output"):
        parameters = replace(
            parameters, output_mode="native", output_object=OutputObjectDefinition(prompt.form)
        )
    return await model_request(
        model,
        [_with_reasoning(each) for each in messages] if providers.is_deepseek(endpoint) else messages,
        model_settings=cast(ModelSettings, settings),
        model_request_parameters=parameters,
        instrument=False,
    )


def _with_reasoning(message: ModelMessage) -> ModelMessage:
    """DeepSeek wants the field on every earlier answer. pydantic-ai adds it only to those that call tools."""
    if isinstance(message, ModelRequest) or message.thinking is not None:
        return message
    return replace(message, parts=[ThinkingPart(""), *message.parts])


def _unreached(endpoint: Endpoint, error: Exception) -> UnavailableError:
    # The error's own text may quote a header or the address, and so a key.
    what = "can't be reached" if isinstance(error, httpx2.ConnectError) else "broke off"
    return UnavailableError(
        f"The model at {endpoint.host} {what} ({type(error).__name__}). Check that it is running."
    )


def _refusal(endpoint: Endpoint, response: httpx2.Response) -> UnavailableError:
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


def _complaint(response: httpx2.Response) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        body = response.json()
        body = body[0] if isinstance(body, list) else body
        error = body.get("error", body)
        message = error if isinstance(error, str) else error["message"]
        return well_formed(message) if isinstance(message, str) else ""
    return ""
