"""One request, from the client to the provider and back; again with less of ours if it is refused.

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

from lorestone.chats import asides
from lorestone.chats.standing import Setup
from lorestone.core.chat import Hints, read_hints
from lorestone.core.errors import InvalidError, NotFoundError, UnavailableError
from lorestone.core.settings import Settings
from lorestone.llm.endpoint import Endpoint
from lorestone.llm.limits import Limits
from lorestone.proxy import destinations
from lorestone.proxy.briefing import (
    NO_LORE,
    Briefing,
    Caution,
    Drafts,
    brief,
    brief_again,
    is_housekeeping,
    route,
)
from lorestone.proxy.destinations import Destination
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.latest_replies import LatestReplies
from lorestone.proxy.replies import (
    Answer,
    ReplyReader,
    checked_body,
    checked_stream,
    complaint_in,
    decoded,
    first_event,
    framed,
    opening_with,
    own_answer,
    without_usage,
)
from lorestone.proxy.retries import Refusals, next_tries
from lorestone.proxy.room import stated
from lorestone.proxy.routes import Route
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
from lorestone.proxy.workers import Workers
from lorestone.recall.controller.decision import PLANS
from lorestone.runtime import Runtime
from lorestone.turns.exchange import survived
from lorestone.turns.service import Turns

_MOST_TRIES = 6
_PAUSED = "The provider has twice refused this campaign's lore, so for ten minutes none is sent."
_CUT_SHORT = "The provider read fewer tokens than it was sent, so prompts are now kept within {} tokens."

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ClientRequest:
    """What the client sent. With no campaign in its route, the hints choose one."""

    route: Route
    method: str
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
        self._refusals = Refusals()
        self._runtime = runtime
        self._limits = runtime.state(Limits)
        self._upstream = Upstream()
        self._workers = Workers()
        # What was last read for each address and connection, to relay by when the codex can't be read.
        names = [None, *(each.name.casefold() for each in runtime.campaigns())]
        self._last_read = {(name, ""): route(runtime, name, Hints())[1] for name in names}
        self._last_reached: dict[str, Destination] = {}

    async def close(self) -> None:
        await self._upstream.close()
        self._workers.close()
        await asyncio.to_thread(self.turns.close)

    @asynccontextmanager
    async def plain(self, path: str, call: ClientRequest) -> AsyncIterator[Answer]:
        """A request that is for no reply, such as for the list of models."""
        briefing = await self._brief(call, {}, Hints(), lambda _setup, _drafts: None)
        async with AsyncExitStack() as stack:
            yield await self._ask(stack, path, call, briefing, call.content)

    @asynccontextmanager
    async def chat(self, dialect: Dialect, call: ClientRequest) -> AsyncIterator[Answer]:
        body = _parse(call.content)
        dialect = call.route.dialect_by_body(dialect, body, [name for name, _ in call.headers])
        _check(dialect, body)
        # A request with no hints to remove, and no lore to add, goes on byte for byte.
        untouched = b"" if "lorestone" in body else call.content
        call = replace(call, content=untouched, streamed=dialect.is_streamed(body))
        briefing = await self._with_lore(dialect, call, body)
        if briefing.exchange and (line := briefing.exchange.answer):
            self._finish(briefing, line)
            yield own_answer(dialect, line, str(body.get("model") or "lorestone"), streamed=call.streamed)
            return
        reader, tries = ReplyReader(dialect), [briefing]
        async with AsyncExitStack() as stack:
            stack.callback(lambda: self._finish(tries[-1], reader.text))
            # The responses of later rounds must outlast the loop that reads them.
            responses = await stack.enter_async_context(AsyncExitStack())
            try:
                answer, loop = await self._persist(responses, dialect, call, tries)
                answer = await loop.finish(stack, answer) if loop else answer
            except (InvalidError, UnavailableError) as error:
                tries[-1].warnings.append(str(error))
                raise
            briefing = tries[-1]
            if answer.status >= 400:
                briefing.warnings.append(f"The provider answered with status {answer.status}.")
            elif dialect.text and briefing.exchange and briefing.exchange.notices:
                answer = opening_with(dialect, answer, asides.answer(briefing.exchange.notices))
            answer.headers.extend((b"x-lorestone-warning", _in_ascii(each)) for each in briefing.warnings)
            if answer.rest is not None:
                passing = self._passing(answer.start, answer.rest, briefing, reader)
                answer = replace(answer, start=b"", rest=await stack.enter_async_context(aclosing(passing)))
            else:
                reader.feed_answer(answer.start if answer.status < 400 else b"")
                self._finish(briefing, reader.text)
            yield answer

    async def _with_lore(self, dialect: Dialect, call: ClientRequest, body: Body) -> Briefing:
        hints, ignored = read_hints(body.pop("lorestone", None))
        pausing, unasked = self._refusals.pausing(), list[Endpoint]()

        def add(setup: Setup, drafts: Drafts) -> None:
            plain = drafts.latest
            if is_housekeeping(body) if dialect.tools else not isinstance(body["prompt"], str):
                return
            endpoint = plain.destination.endpoint(dialect, body.get("model"), call.headers)
            limits = self._limits.of(endpoint)
            # Asking Ollama would load the model with another context than the request's.
            is_told = setup.settings.proxy.context or stated(body, ["num_ctx"])
            if endpoint.url and limits.is_due and not (is_told or unasked):
                unasked.append(endpoint)
                return
            caution = Caution(limits.lessons.wants_lore_joined, (setup.campaign_id, limits) not in pausing)
            drafts.add(replace(plain, warnings=ignored + [_PAUSED] * (not caution.lore), caution=caution))
            brief(self.turns, dialect, hints, setup, (endpoint if endpoint.url else None, limits), drafts)

        briefing = await self._brief(call, body, hints, add)
        if not unasked:
            return briefing
        # Apart from the lore's time, since a server may have to load its model to answer.
        await self._ask_server(unasked[0], briefing)
        return await self._brief(call, body, hints, add)

    async def _ask_server(self, endpoint: Endpoint, briefing: Briefing) -> None:
        patience = briefing.settings.proxy.provider_timeout or None
        with survived(briefing.warnings, "The model's context was not found out"):
            await asyncio.to_thread(self._limits.of(endpoint).ask_server, endpoint, patience)

    async def _brief(
        self,
        call: ClientRequest,
        body: Body,
        hints: Hints,
        add: Callable[[Setup, Drafts], None],
    ) -> Briefing:
        """The one hop to a worker thread."""
        campaign, connection, _ = call.route
        address = (campaign.casefold(), "") if campaign else (None, hints.character)
        refused: list[NotFoundError | InvalidError] = []

        def plain(settings: Settings, campaign_id: str = "") -> Briefing:
            if not connection:
                upstream = Destination(self.override or settings.proxy.upstream)
                return Briefing(settings, upstream, body, call.content, campaign_id)
            named = self._last_reached.get(connection.casefold(), Destination())
            if body.get("model") or not (body and named.model):
                return Briefing(settings, named, body, call.content, campaign_id)
            return Briefing(settings, named, body | {"model": named.model}, b"", campaign_id)

        def work(drafts: Drafts) -> None:
            try:
                setup, settings = route(self._runtime, campaign, hints)
                if connection:
                    self._last_reached[connection.casefold()] = destinations.through(
                        self._runtime, connection
                    )
            except (NotFoundError, InvalidError) as error:
                refused.append(error)
                return
            self._last_read[address] = settings
            drafts.add(plain(settings, setup.campaign_id if setup else ""))
            if setup and settings.proxy.enabled and not settings.proxy.paused:
                add(setup, drafts)

        briefing = await self._in_time(plain(self._last_read.get(address) or self._likely_settings()), work)
        if refused:
            raise refused[0]
        return briefing

    def _likely_settings(self) -> Settings:
        """For an address not met before. A key must never go to another campaign's provider by a guess."""
        upstreams = {settings.proxy.upstream for settings in list(self._last_read.values())}
        return self._last_read[None, ""] if len(upstreams) == 1 else Settings()

    async def _in_time(self, first: Briefing, work: Callable[[Drafts], None]) -> Briefing:
        """The latest draft that a worker has finished when its time is up."""
        loop, drafts, warnings = asyncio.get_running_loop(), Drafts(first), list[str]()
        started = loop.time()

        def begin() -> None:
            # Or, in a long queue, each would be given up just after its work had begun.
            nonlocal started
            started = loop.time()
            work(drafts)

        with survived(warnings, NO_LORE):
            asks_a_server = first.settings.recall.mode in PLANS or bool(first.settings.embedder.url)
            working = asyncio.create_task(self._workers.run(begin, waits=asks_a_server))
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

    async def _persist(
        self, responses: AsyncExitStack, dialect: Dialect, call: ClientRequest, tries: list[Briefing]
    ) -> tuple[Answer, ToolLoop | None]:
        """The first answer that is no refusal, or else the last. `tries` gains each briefing that is sent."""
        while True:
            answer, loop = await self._first_round(responses, dialect, call, briefing := tries[-1])
            ways: list[tuple[Caution, str]] = []
            with survived(briefing.warnings, "Nothing was learnt from the provider's answer"):
                if complaint_in(answer.status, answer.start):
                    ways = list(next_tries(briefing, answer))
                else:
                    self._refusals.note(tries[0], briefing)
                    ways = (
                        [] if loop or call.streamed else await self._if_cut(dialect, call, briefing, answer)
                    )
            for caution, told in ways if len(tries) < _MOST_TRIES else ():
                begun = replace(briefing.without_lore(), caution=caution)
                begun.warnings.append(told)
                again = await self._in_time(begun, partial(brief_again, self._runtime, dialect))
                if all(again.settle() != each.content for each in tries):
                    tries.append(again)
                    break
            else:
                return answer, loop

    async def _if_cut(
        self, dialect: Dialect, call: ClientRequest, briefing: Briefing, answer: Answer
    ) -> list[tuple[Caution, str]]:
        """A whole answer to a prompt that was cut in silence is asked for again, once."""
        reader = ReplyReader(dialect)
        reader.feed_answer(answer.start)
        if briefing.caution.refitted or not (told := _take_count(briefing, reader)):
            return []
        endpoint = briefing.destination.endpoint(dialect, briefing.body.get("model"), call.headers)
        await self._ask_server(endpoint, briefing)
        return [(replace(briefing.caution, refitted=True), told)]

    async def _first_round(
        self, responses: AsyncExitStack, dialect: Dialect, call: ClientRequest, briefing: Briefing
    ) -> tuple[Answer, ToolLoop | None]:
        ask, loop = partial(self._ask, responses, dialect, call, briefing), None
        content = briefing.settle()
        with survived(briefing.warnings, "The request went on without tools"):
            if briefing.calls and dialect.tools:
                loop = ToolLoop(dialect.tools, briefing, briefing.calls, ask, self._experience)
        return await (loop.start() if loop else ask(content)), loop

    async def _ask(
        self,
        stack: AsyncExitStack,
        to: Dialect | str,
        call: ClientRequest,
        briefing: Briefing,
        content: bytes,
    ) -> Answer:
        """To a dialect's route, or to a path whose answer is not read."""
        dialect, path = (None, to) if isinstance(to, str) else (to, to.path)
        base, headers = briefing.destination.base, briefing.destination.headers(call.headers)
        address, secrets = f"{host_of(base)}/…/{path.lstrip('/')}", secrets_of(base, call.query)
        trace_id = briefing.exchange.trace_id if briefing.exchange else None
        tap = Tap(briefing.campaign_id, trace_id, address, headers, content, secrets)
        if dialect:
            self.wire.add(tap)
        patience = briefing.settings.proxy.provider_timeout
        response = await self._upstream.send(call.method, base, path, call.query, headers, content, patience)
        stack.push_async_callback(response.aclose)
        tap.status, headers = response.status_code, returned_headers(response)
        chunks = await stack.enter_async_context(aclosing(_chunks(response, base, tap)))
        if dialect and call.streamed and tap.status < 400:
            chunks = await stack.enter_async_context(aclosing(checked_stream(dialect, chunks)))
            return Answer(tap.status, headers, await first_event(chunks), chunks)
        whole = b"".join([chunk async for chunk in chunks])
        return Answer(tap.status, headers, checked_body(whole) if dialect and tap.status == 200 else whole)

    async def _passing(
        self, start: bytes, rest: AsyncIterator[bytes], briefing: Briefing, reader: ReplyReader
    ) -> AsyncGenerator[bytes]:
        chunk: bytes | None = start
        is_counted = briefing.calls is not None
        while chunk is not None:
            reader.feed_stream(chunk)
            # A client may send its next request the moment that it sees the end.
            if reader.ended:
                if reader.prompt_tokens and not is_counted:
                    is_counted = True
                    with survived(briefing.warnings, "Nothing was learnt from the provider's answer"):
                        briefing.warnings += filter(None, [_take_count(briefing, reader)])
                self._finish(briefing, reader.text)
            yield without_usage(chunk) if briefing.hides_usage else chunk
            try:
                chunk = await anext(rest, None)
            except UnavailableError as error:
                briefing.warnings.append(str(error))
                # The status has gone out, so the client is told as a provider would tell it.
                gap = b"\n\n" if reader.dialect.prefix else b""
                yield gap + framed(reader.dialect, reader.dialect.error(str(error)), b"error")
                return

    def _finish(self, briefing: Briefing, reply: str) -> None:
        """Only the first call records anything."""
        exchange, briefing.exchange = briefing.exchange, None
        if exchange:
            with survived(briefing.warnings, "The reply was not recorded"):
                self.turns.finish(exchange, reply)
                self._runtime.state(LatestReplies).add(briefing.campaign_id, reply)
        warnings, briefing.warnings = briefing.warnings, []
        for warning in warnings:
            _log.warning("%s", warning)


def _take_count(briefing: Briefing, reader: ReplyReader) -> str:
    """Learn from the provider's count of the prompt. Gives a warning if that shows a silent cut."""
    if not (reader.prompt_tokens and (room := briefing.room)):
        return ""
    is_short = room.limits.counted(
        room.sample(briefing.cut, briefing.lore_tokens), reader.prompt_tokens, room.cap
    )
    return _CUT_SHORT.format(room.limits.context.tokens) if is_short else ""


def _patience(settings: Settings) -> float:
    """A controller that uses up its time must leave enough to fall back in."""
    return settings.proxy.lore_timeout + (settings.controller.timeout if settings.recall.mode in PLANS else 0)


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
    return cast(Body, body if isinstance(body, dict) else {})


def _check(dialect: Dialect, body: Body) -> None:
    if dialect.text:
        if not isinstance(body.get("prompt"), str | list):
            raise InvalidError("A text completion's request must be a JSON object with a `prompt`.")
    elif not (
        isinstance(some := body.get("messages"), list) and all(isinstance(each, dict) for each in some)
    ):
        raise InvalidError("The request must be a JSON object whose `messages` is a list of objects.")


def _in_ascii(warning: str) -> bytes:
    return " ".join(warning.split())[:500].encode("unicode_escape")
