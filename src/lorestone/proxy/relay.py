"""One request, from the client to the provider and back; again with less lore if it is too long.

Cancelling it hangs up on the provider.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import httpx

from lorestone.chats.standing import Setup
from lorestone.core.chat import Hints, read_hints
from lorestone.core.errors import InvalidError, NotFoundError, UnavailableError
from lorestone.core.settings import Settings
from lorestone.llm.endpoint import KEY_HEADERS, Endpoint
from lorestone.proxy.briefing import NO_LORE, Briefing, Drafts, Workers, brief, encode, lighten, route
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.replies import (
    Answer,
    ReplyReader,
    checked_body,
    checked_stream,
    decoded,
    is_too_long,
    own_answer,
)
from lorestone.proxy.tool_loop import ToolLoop, ToolSupport
from lorestone.proxy.upstream import (
    Headers,
    Tap,
    Upstream,
    Wire,
    host_of,
    returned_headers,
    secrets_of,
    unreachable,
)
from lorestone.recall.controller.decision import PLANS
from lorestone.runtime import Runtime
from lorestone.turns.exchange import survived
from lorestone.turns.service import Turns

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ClientRequest:
    """What the client sent. With no campaign, the hints choose one."""

    campaign: str | None
    headers: Headers
    query: str = ""
    content: bytes = b""
    streamed: bool = False


class Relay:
    def __init__(self, runtime: Runtime, upstream: str | None = None) -> None:
        self.turns = Turns(runtime)
        self.override = upstream
        self.wire = Wire()
        self._experience = ToolSupport()
        self._runtime = runtime
        self._upstream = Upstream()
        self._workers = Workers()
        # The settings last read for each address, to relay by when the codex can't be read.
        names = [None, *(each.name.casefold() for each in runtime.campaigns())]
        self._last_read = {(name, ""): route(runtime, name, Hints())[1] for name in names}

    async def close(self) -> None:
        await self._upstream.close()
        self._workers.close()
        await asyncio.to_thread(self.turns.close)

    @asynccontextmanager
    async def models(self, call: ClientRequest) -> AsyncIterator[Answer]:
        briefing = await self._brief(call, {}, Hints(), lambda _setup, _drafts: None)
        async with AsyncExitStack() as stack:
            yield await self._ask(stack, None, call, briefing, b"")

    @asynccontextmanager
    async def chat(self, dialect: Dialect, call: ClientRequest) -> AsyncIterator[Answer]:
        body = _parse(call.content)
        # A request with no hints to remove, and no lore to add, goes on byte for byte.
        untouched = b"" if "lorestone" in body else call.content
        call = replace(call, content=untouched, streamed=bool(body.get("stream")))
        hints, ignored = read_hints(body.pop("lorestone", None))

        def with_lore(setup: Setup, drafts: Drafts) -> None:
            base = self.override or setup.settings.proxy.upstream
            lent = _lent(dialect, base, body, call) if base else None
            drafts.add(replace(drafts.latest, warnings=ignored))
            brief(self.turns, dialect, hints, setup, lent, drafts)

        briefing = await self._brief(call, body, hints, with_lore)
        if briefing.exchange and (line := briefing.exchange.answer):
            self._finish(briefing, line)
            yield own_answer(dialect, line, str(body.get("model") or "lorestone"), streamed=call.streamed)
            return
        call = call if briefing.body is body else replace(call, content=b"")
        reader = ReplyReader(dialect)
        async with AsyncExitStack() as stack:
            stack.callback(lambda: self._finish(briefing, reader.text))
            # The responses of later rounds must outlast the loop that reads them.
            responses = await stack.enter_async_context(AsyncExitStack())
            try:
                # A prompt that is refused for its length is sent again with half its lore, and then none.
                for share in (0.5, 0, None):
                    answer, loop = await self._first_round(responses, dialect, call, briefing)
                    if share is None or not (
                        briefing.lore_tokens and is_too_long(answer.status, answer.start)
                    ):
                        break
                    briefing = await self._lightened(dialect, briefing, share)
                answer = await loop.finish(stack, answer) if loop else answer
            except (InvalidError, UnavailableError) as error:
                briefing.warnings.append(str(error))
                raise
            if answer.status >= 400:
                briefing.warnings.append(f"The provider answered with status {answer.status}.")
            answer.headers.extend((b"x-lorestone-warning", _in_ascii(each)) for each in briefing.warnings)
            if answer.rest is not None:
                passing = self._passing(answer.start, answer.rest, briefing, reader)
                answer = replace(answer, start=b"", rest=await stack.enter_async_context(aclosing(passing)))
            else:
                reader.feed_answer(answer.start if answer.status < 400 else b"")
                self._finish(briefing, reader.text)
            yield answer

    async def _brief(
        self,
        call: ClientRequest,
        body: Body,
        hints: Hints,
        add: Callable[[Setup, Drafts], None],
    ) -> Briefing:
        """The one hop to a worker thread."""
        address = (call.campaign.casefold(), "") if call.campaign else (None, hints.character)
        unknown: list[NotFoundError] = []

        def work(drafts: Drafts) -> None:
            try:
                setup, settings = route(self._runtime, call.campaign, hints)
            except NotFoundError as error:
                unknown.append(error)
                return
            self._last_read[address] = settings
            drafts.add(Briefing(settings, body, setup.campaign_id if setup else ""))
            if setup and settings.proxy.enabled and not settings.proxy.paused:
                add(setup, drafts)

        unread = Briefing(self._last_read.get(address) or self._likely_settings(), body)
        briefing = await self._in_time(unread, work)
        if unknown:
            raise unknown[0]
        return briefing

    def _likely_settings(self) -> Settings:
        """For an address not met before. A key must never go to another campaign's provider by a guess."""
        upstreams = {settings.proxy.upstream for settings in list(self._last_read.values())}
        return self._last_read[None, ""] if len(upstreams) == 1 else Settings()

    async def _in_time(self, first: Briefing, work: Callable[[Drafts], None]) -> Briefing:
        """The latest draft that a worker has finished when its time is up."""
        loop, drafts, warnings = asyncio.get_running_loop(), Drafts(first), list[str]()
        started = loop.time()
        with survived(warnings, NO_LORE):
            asks_a_server = first.settings.recall.mode in PLANS or bool(first.settings.embedder.url)
            working = asyncio.create_task(self._workers.run(partial(work, drafts), waits=asks_a_server))
            try:
                # The work starts by reading the settings, which may give it longer than those last read.
                while (left := started + _patience(drafts.latest.settings) - loop.time()) > 0:
                    await asyncio.wait([working], timeout=left)
                    if working.done():
                        working.result()
                        return drafts.latest
            finally:
                drafts.closed.set()
                working.cancel()
            seconds = drafts.latest.settings.proxy.lore_timeout
            raise UnavailableError(f"it took longer than proxy.lore_timeout ({seconds:g} s).")
        briefing = drafts.latest.without_lore()
        briefing.warnings += warnings
        return briefing

    async def _first_round(
        self, responses: AsyncExitStack, dialect: Dialect, call: ClientRequest, briefing: Briefing
    ) -> tuple[Answer, ToolLoop | None]:
        ask, loop = partial(self._ask, responses, dialect, call, briefing), None
        briefing.content = briefing.content or call.content or encode(briefing.body)
        with survived(briefing.warnings, "The request went on without tools"):
            if briefing.calls:
                base = self.override or briefing.settings.proxy.upstream
                loop = ToolLoop(dialect, briefing, briefing.calls, ask, self._experience, base)
        return await (loop.start() if loop else ask(briefing.content)), loop

    async def _lightened(self, dialect: Dialect, briefing: Briefing, share: float) -> Briefing:
        briefing.warnings.append(
            f"With {briefing.lore_tokens} tokens of lore the prompt was too long, so it was sent again "
            f"with {'less' if share else 'none'}. Set proxy.context to the model's context."
        )
        work = partial(lighten, self._runtime, dialect, int(briefing.lore_tokens * share))
        return await self._in_time(briefing.without_lore(), work)

    async def _ask(
        self,
        stack: AsyncExitStack,
        dialect: Dialect | None,
        call: ClientRequest,
        briefing: Briefing,
        content: bytes,
    ) -> Answer:
        """With no dialect, for the list of models."""
        method, path = ("POST", dialect.path) if dialect else ("GET", "models")
        settings, trace_id = (
            briefing.settings.proxy,
            briefing.exchange.trace_id if briefing.exchange else None,
        )
        base = self.override or settings.upstream
        address, secrets = f"{host_of(base)}/…/{path}", secrets_of(base, call.query)
        tap = Tap(briefing.campaign_id, trace_id, address, call.headers, content, secrets)
        if dialect:
            self.wire.add(tap)
        response = await self._upstream.send(
            method, base, path, call.query, call.headers, content, settings.provider_timeout
        )
        stack.push_async_callback(response.aclose)
        tap.status, headers = response.status_code, returned_headers(response)
        chunks = await stack.enter_async_context(aclosing(_chunks(response, base, tap)))
        if dialect and call.streamed and tap.status < 400:
            chunks = await stack.enter_async_context(aclosing(checked_stream(dialect, chunks)))
            return Answer(tap.status, headers, await anext(chunks, b""), chunks)
        whole = b"".join([chunk async for chunk in chunks])
        return Answer(tap.status, headers, checked_body(whole) if dialect and tap.status == 200 else whole)

    async def _passing(
        self, start: bytes, rest: AsyncIterator[bytes], briefing: Briefing, reader: ReplyReader
    ) -> AsyncGenerator[bytes]:
        chunk: bytes | None = start
        while chunk is not None:
            reader.feed_stream(chunk)
            # A client may send its next request the moment that it sees the end.
            if reader.ended:
                self._finish(briefing, reader.text)
            yield chunk
            try:
                chunk = await anext(rest, None)
            except UnavailableError as error:
                briefing.warnings.append(str(error))
                # The status has gone out, so the client is told as a provider would tell it.
                yield b"\n\nevent: error\ndata: " + encode(reader.dialect.error(str(error))) + b"\n\n"
                return

    def _finish(self, briefing: Briefing, reply: str) -> None:
        """Only the first call does anything."""
        exchange, briefing.exchange = briefing.exchange, None
        if exchange:
            with survived(briefing.warnings, "The reply was not recorded"):
                self.turns.finish(exchange, reply)
        warnings, briefing.warnings = briefing.warnings, []
        for warning in warnings:
            _log.warning("%s", warning)


def _patience(settings: Settings) -> float:
    """A controller that uses up its time must leave enough to fall back in."""
    return settings.proxy.lore_timeout + (settings.controller.timeout if settings.recall.mode in PLANS else 0)


def _lent(dialect: Dialect, base: str, body: Body, call: ClientRequest) -> Endpoint:
    """The chat's provider, model and key."""
    sent = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in call.headers}
    keys = {name: sent[name] for name in KEY_HEADERS if name in sent}
    return Endpoint(dialect.provider, base, str(body.get("model") or ""), keys)


async def _chunks(response: httpx.Response, base: str, tap: Tap) -> AsyncGenerator[bytes]:
    try:
        async for chunk in response.aiter_bytes():
            tap.hear(chunk)
            yield chunk
    except httpx.HTTPError as error:
        raise unreachable(base, error) from None


def _parse(content: bytes) -> Body:
    try:
        body = decoded(content)
    except ValueError as error:
        raise InvalidError(f"The request is not JSON: {error}.") from None
    messages = body.get("messages") if isinstance(body, dict) else None
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise InvalidError("The request must be a JSON object whose `messages` is a list of objects.")
    return cast(Body, body)


def _in_ascii(warning: str) -> bytes:
    return " ".join(warning.split())[:500].encode("unicode_escape")
