"""Adding, trying and removing connections, and what they have been used for."""

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from lorestone import keyfile
from lorestone.connections import asking
from lorestone.core.connection import Connection, ConnectionTest, Feature, Prompt, Provider, Usage
from lorestone.core.errors import ConflictError, InvalidError, UnavailableError
from lorestone.core.settings.server import is_web_address, may_hold_a_key
from lorestone.llm.endpoint import APIS, Request, Talk
from lorestone.runtime import Runtime
from lorestone.store import connections
from lorestone.store.settings import CODEX

_GREETING = Prompt(instructions="Answer in one word.", question="Are you there?")
_ERRAND = Prompt(instructions="Use the tool that you are given.", question="Look up the ferryman.")
_LOOK_UP = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
# Room for a model that reasons first. OpenAI answers 400 where the reasoning doesn't fit.
_TEST_TOKENS = 1024


def add(
    runtime: Runtime,
    name: str,
    *,
    provider: str = "openai",
    url: str = "",
    model: str = "",
    key: str | None = None,
    borrow: bool = False,
    new: bool = False,
    base: Connection | None = None,
) -> Connection:
    """It replaces one of exactly that name, unless it is meant to be `new` or that one is no longer `base`.

    A key stays filed under its host, so the old address finds its key again.
    """
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise InvalidError(f"{name!r} can't be a connection's name. Use letters, digits, dots and dashes.")
    if not borrow:
        added = with_address(name, provider, url.strip(), model.strip())
    elif url or key:
        raise InvalidError(f"The connection {name} borrows the chat's address and key, so give it neither.")
    else:
        added = Connection(name=name, model=model.strip(), borrow=True)
    key = None if key is None or borrow else asking.checked_key(name, key)
    with runtime.database.write() as connection:
        before = named(connections.every(connection), name)
        if before and (new or before.name != name):
            raise ConflictError(
                f"The name {name} is taken by the connection {before.name}. Choose another, or edit that one."
            )
        if base and before != base:
            now = f"is now {described(before)}" if before else "has been removed"
            raise ConflictError(f"The connection {name} has changed since you read it, and {now}.")
        connections.save(connection, added)
        if key is not None:
            keyfile.set_key(asking.key_name(added), key)
    return added


def named(some: Iterable[Connection], name: str) -> Connection | None:
    return next((each for each in some if each.name.casefold() == name.casefold()), None)


def described(connection: Connection) -> str:
    where = "borrowed from the chat" if connection.borrow else f"{connection.provider} at {connection.url}"
    return ", ".join(filter(None, (connection.model, where)))


def remove(runtime: Runtime, name: str) -> Connection:
    """With its key. One that a setting names is refused: its features would have nothing to ask."""
    removed = asking.find(runtime, name)
    for campaign_id, where in [(CODEX, ""), *((each.id, each.name) for each in runtime.campaigns())]:
        settings = runtime.settings(campaign_id)
        for group in ("models", *get_args(Feature)):
            if getattr(settings, group).connection.casefold() == removed.name.casefold():
                flag = f' --campaign "{where}"' if where else ""
                raise InvalidError(
                    f"The connection {removed.name} is in use. "
                    f"Run `lorestone config {group}.connection --unset{flag}` first."
                )
    with runtime.database.write() as connection:
        connections.remove(connection, removed.name)
    _forget_key(removed)
    return removed


def test(runtime: Runtime, name: str | None = None, model: str = "") -> ConnectionTest:
    """Two short calls, past any breaker and counted to no feature. With no name, the default connection."""
    from pydantic_ai import ToolDefinition

    from lorestone.llm import providers
    from lorestone.llm.calling import call

    shared = runtime.settings().models
    connection = asking.find(runtime, name or shared.connection or None)
    request, objections = Request(_GREETING, shared.temperature, _TEST_TOKENS), set[str]()
    try:
        endpoint = asking.endpoint_of(runtime, connection)
        providers.load(endpoint := replace(endpoint, model=model or endpoint.model))
        started = time.monotonic()
        call(endpoint, request, shared.timeout, objections)
    except UnavailableError as error:
        return ConnectionTest(name=connection.name, reachable=False, problem=str(error))
    milliseconds = round((time.monotonic() - started) * 1000)
    time.sleep(max(started + shared.gap - time.monotonic(), 0))
    try:
        tool = ToolDefinition(name="look_up", description="Look up lore.", parameters_json_schema=_LOOK_UP)
        reply = call(
            endpoint, replace(request, prompt=_ERRAND, talk=Talk([tool])), shared.timeout, objections
        )
        calls_tools = bool(reply.response.tool_calls)
        problem = (
            f"It was still talking after {_TEST_TOKENS} tokens." if reply.cut_off and not calls_tools else ""
        )
    except UnavailableError as error:
        calls_tools, problem = False, str(error)
    return ConnectionTest(
        name=connection.name,
        reachable=True,
        calls_tools=calls_tools,
        milliseconds=milliseconds,
        problem=problem,
    )


def usage(runtime: Runtime, *, reset: bool = False) -> dict[str, Usage]:
    """By feature. `reset` gives the counts and starts them again from 0."""
    with runtime.database.write() if reset else runtime.database.read() as connection:
        used = connections.usage(connection)
        if reset:
            connections.forget_usage(connection)
    return {feature: used.get(feature, Usage()) for feature in get_args(Feature)}


def with_address(name: str, provider: str, url: str, model: str) -> Connection:
    known: dict[str, Provider] = {each: each for each in get_args(Provider)}
    if provider not in known:
        raise InvalidError(
            f"There is no provider {provider}. Use {', '.join(known)}. "
            "OpenRouter, Ollama, llama.cpp, KoboldCpp and LM Studio are all `openai`."
        )
    api = APIS[known[provider]]
    url = url or api.default_url
    if not is_web_address(url):
        raise InvalidError(
            f"The connection {name} needs its server's base URL, such as https://api.openai.com/v1, "
            "https://openrouter.ai/api/v1 or http://127.0.0.1:11434/v1."
        )
    if may_hold_a_key(url):
        raise InvalidError(
            f"The address of {name} has a query or a password, and a codex holds no keys. "
            "Give the plain address, and the key as a key."
        )
    if not model:
        raise InvalidError(f"The connection {name} needs a model. Give the name that its provider uses.")
    # People paste the whole address of the route.
    base = url.rstrip("/").removesuffix("/" + api.path(model))
    return Connection(name=name, provider=known[provider], url=base, model=model)


def _forget_key(connection: Connection) -> None:
    if asking.key_name(connection) in keyfile.key_names():
        keyfile.set_key(asking.key_name(connection), None)
