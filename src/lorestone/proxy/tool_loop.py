"""The writer calls Lorestone's tools, round after round, and the client sees one reply."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass, field, replace

from lorestone.chats import asides
from lorestone.core.errors import UnavailableError
from lorestone.proxy.briefing import Briefing, encode
from lorestone.proxy.dialects import Body, Choice, Mend, ToolDialect
from lorestone.proxy.replies import Answer, DataLines, decoded, is_too_long, kept_alive, refuses_tools
from lorestone.proxy.transcript import HandedOver, Transcript
from lorestone.proxy.weaving import Result, ToolCall
from lorestone.tools.definition import Tool
from lorestone.turns.writer_tools import WriterTools

Ask = Callable[[bytes], Awaitable[Answer]]

_GO_ON = (
    "\nWhat you have written so far stands. Don't repeat it: go on from there, or stop if it is complete."
)
# A refusal may have been a passing fault.
_RETRY_AFTER_SECONDS = 3600


@dataclass(slots=True)
class ToolSupport:
    """What earlier replies have shown."""

    handed_over: HandedOver = field(default_factory=lambda: HandedOver(maxsize=256))
    # When each provider's model last refused tools.
    refusals: dict[tuple[str, str], float] = field(default_factory=dict)
    # What each has asked of a request with tools.
    mends: dict[tuple[str, str], list[Mend]] = field(default_factory=dict)

    def takes_tools(self, model: tuple[str, str]) -> bool:
        return model not in self.refusals or time.monotonic() - self.refusals[model] > _RETRY_AFTER_SECONDS


class ToolLoop:
    def __init__(
        self,
        dialect: ToolDialect,
        briefing: Briefing,
        calls: WriterTools,
        ask: Ask,
        experience: ToolSupport,
    ) -> None:
        assert briefing.exchange is not None
        self._dialect, self._briefing, self._calls, self._ask = dialect, briefing, calls, ask
        self._exchange, self._settings = briefing.exchange, briefing.settings.tools
        self._experience = experience
        self._model = briefing.destination.base, str(briefing.body.get("model"))
        self._clients = dialect.names(briefing.body)
        # Where names collide, the client's own tool stands.
        self._tools = [each for each in calls.tools if each.name not in self._clients]
        self._weave = dialect.weave()
        self._transcript = Transcript(
            dialect, briefing.instructed, self._exchange.view.chat_id or "", experience.handed_over
        )
        if self._exchange.story.tool_round:
            self._transcript.restore()
        self._rounds = 0
        self._objection = b""
        self._may_force = True
        fits = briefing.room is None or briefing.room.tools
        self._plain = not (
            self._tools and fits and dialect.has_room(briefing.body) and experience.takes_tools(self._model)
        )
        self._theirs: list[ToolCall] = []

    async def start(self) -> Answer:
        """The first round's answer: with tools if the provider takes them, and otherwise without."""
        return await self._ask_round()

    async def finish(self, stack: AsyncExitStack, answer: Answer) -> Answer:
        """From the first round's answer to the client's."""
        if answer.status >= 400:
            return answer
        if self._plain:
            await self._settle_orders()
            if not self._exchange.notices:
                return answer
        if answer.rest is not None:
            woven = kept_alive(self._stream(answer), self._settings.keep_alive)
            return replace(answer, start=b"", rest=await stack.enter_async_context(aclosing(woven)))
        following: Answer | None = answer
        while following:
            try:
                self._weave.take_answer(_completion(following))
            except (ValueError, TypeError, LookupError, AttributeError):
                # An error, or something stranger, goes to the client as it came.
                return following
            following = await self._next_round()
        self._add_notices()
        return replace(answer, start=encode(self._weave.answer(self._theirs)))

    async def _stream(self, first: Answer) -> AsyncGenerator[bytes]:
        frame = self._dialect.frame
        answer: Answer | None = first
        while answer:
            if answer.status >= 400:
                raise UnavailableError(
                    f"The provider answered a round of tool calls with status {answer.status}."
                )
            lines, heard = DataLines(), False
            async for chunk in answer.chunks():
                for data in lines.feed(chunk):
                    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
                        event, heard = decoded(data), True
                        if event.get("error"):
                            yield frame([event], False)
                            return
                        if passed := self._weave.take_event(event):
                            yield frame(passed, False)
            if not heard:
                raise UnavailableError("The provider was asked for a stream, and sent no event.")
            answer = await self._next_round()
        yield frame([*self._add_notices(), *self._weave.last_events(self._theirs)], True)

    def _add_notices(self) -> list[Body]:
        notices = self._exchange.notices
        return self._weave.add_words(asides.answer(notices)) if notices else []

    async def _next_round(self) -> Answer | None:
        """Run the calls of the round that has ended. `None` ends the reply."""
        ended, prose = self._weave.end_round(), self._weave.prose
        self._theirs = [call for call in ended.calls if call.name in self._clients]
        may_call = not self._plain and self._rounds < self._settings.rounds
        ours = [call for call in ended.calls if call.name not in self._clients]
        results = await asyncio.to_thread(self._run, ours) if ours and may_call else []
        if results and prose.has_story:
            results[-1] = results[-1]._replace(text=results[-1].text + _GO_ON)
        if may_call:
            self._transcript.add(ended, results, self._theirs, wrote=prose.has_story)
        if self._theirs:
            return None
        if results:
            self._rounds += 1
            return await self._ask_round()
        if (self._rounds or ours) and not (prose.has_story or self._plain):
            self._briefing.warnings.append(
                "The writer called tools and wrote nothing, so it was asked without."
            )
            self._plain = True
            return await self._ask_round()
        await self._settle_orders()
        return None

    def _run(self, calls: list[ToolCall]) -> list[Result]:
        uses = ((call, self._calls.call(call.name, call.arguments)) for call in calls)
        return [Result(call.id, use.result, use.failed) for call, use in uses]

    async def _ask_round(self) -> Answer:
        """What the provider refuses is given up, step by step: a forced call, and then the tools."""
        while not self._plain:
            choice = self._choice()
            answer = await self._ask_with_tools(choice)
            too_long = is_too_long(answer.status, answer.start)
            if too_long and not self._rounds and self._briefing.lore_tokens:
                return answer
            if not (too_long or refuses_tools(answer.status, answer.start)):
                return answer
            if choice not in ("auto", "none") and not too_long:
                self._may_force = False
                continue
            self._plain = True
            if too_long or self._rounds:
                why = "were too long for the model" if too_long else "were refused after a round of calls"
                self._briefing.warnings.append(f"The tools {why}, so the writer was asked without them.")
                break
            answer = await self._ask(self._briefing.content)
            if not refuses_tools(answer.status, answer.start) and answer.status < 400:
                self._note_refusal()
            return answer
        return await self._ask(self._briefing.content)

    async def _ask_with_tools(self, choice: Choice | Tool) -> Answer:
        """What the provider says is amiss is mended, and remembered once that has worked."""
        body, mends = self._transcript.request(self._tools, choice), self._experience.mends
        for mend in mends.get(self._model, ()):
            body = mend.apply(body)
        answer = await self._ask(encode(body))
        for mend in self._dialect.mends:
            if answer.status != 400 or mend.words not in answer.start or (mended := mend.apply(body)) == body:
                continue
            if (answer := await self._ask(encode(body := mended))).status < 400:
                mends.setdefault(self._model, []).append(mend)
                self._briefing.warnings += filter(None, [mend.warning])
        self._objection = answer.start if answer.status == 400 else b""
        return answer

    def _choice(self) -> Choice | Tool:
        if self._rounds >= self._settings.rounds:
            return "none"
        # An order that has failed once is the writer's to mend as it sees fit.
        tried = {use.tool for use in self._exchange.uses if use.failed}
        demanded = next((each for each in self._tools if each.name == self._calls.demanded), None)
        if self._may_force and demanded and demanded.name not in tried:
            return demanded
        first = not (self._rounds or self._exchange.story.tool_round)
        return "required" if self._may_force and self._settings.mandatory and first else "auto"

    def _note_refusal(self) -> None:
        if self._model not in self._experience.refusals:
            when = " with the reasoning effort that the client asks for" * (
                b"reasoning_effort" in self._objection
            )
            self._briefing.warnings.append(
                f"The model {self._model[1]} can't call tools{when}, so its lore is in the prompt alone. "
                "Turn memory on to have memories written all the same."
            )
        self._experience.refusals[self._model] = time.monotonic()

    async def _settle_orders(self) -> None:
        if self._exchange.orders:
            await asyncio.to_thread(self._calls.settle_orders)


def _completion(answer: Answer) -> Body:
    body: Body = decoded(answer.start)
    if answer.status >= 400 or body.get("error") or not ("choices" in body or "content" in body):
        raise ValueError("It is no completion.")
    return body
