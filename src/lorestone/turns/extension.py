"""Turns for an extension in a chat client, which knows its chat exactly and talks to the writer itself."""

import threading
from collections import OrderedDict
from itertools import accumulate, takewhile

from pydantic import Field

from lorestone.chats import asides
from lorestone.chats.standing import setup_of
from lorestone.chats.story import Cast, Story, head_of
from lorestone.chronicle import switch
from lorestone.chronicle.borrowing import ClientModel, ClientModels
from lorestone.core.access import Grant
from lorestone.core.chat import Hints, Message, without_thoughts
from lorestone.core.entry import Frozen, Role
from lorestone.core.errors import NotFoundError, UnavailableError
from lorestone.core.results import Block
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import ToolUse
from lorestone.lore import books
from lorestone.memory import playthroughs
from lorestone.runtime import Runtime
from lorestone.store import traces
from lorestone.tools.registry import ToolOffer, offer_of
from lorestone.turns.exchange import Exchange, survived
from lorestone.turns.service import Turns
from lorestone.turns.turn import Client
from lorestone.turns.writer_tools import WriterTools

_MOST_OPEN = 256
# A group's greetings, and the user's first message.
_OPENING = 10
# Of a client's context, about this much is left for the chat.
_SHARE_OF_THE_CHAT = 0.6
_CALL_A_TOOL = "[Outside the story: call at least one lore tool before you write, and don't mention it.]"


class ClientMessage(Frozen):
    role: Role
    content: str
    name: str = ""


class TurnRequest(Hints):
    """A reply that is about to be written."""

    messages: list[ClientMessage] = Field(
        description="The whole chat, less what is hidden; or with `index`, its end. `system` is a narrator."
    )
    campaign: str = Field("", description="Default: the character's, else the first.")
    prompt: str = Field("", description="What else the client sends. Lore found in it is not given again.")
    context: int = Field(0, ge=0, description="The tokens that the client will cut its prompt to.")
    tools: bool = Field(False, description="Whether the writer can call tools.")
    tool_round: bool = Field(False, description="The reply is under way, and has had a tool's result.")
    expand_macros: bool = Field(False, description="The client won't expand the macros in the lore itself.")
    lends: bool = Field(False, description="The client puts memory's questions to its own model.")
    always_writes: bool = Field(
        False, description="The client can't call a reply off for a command's answer."
    )


class TurnResponse(Frozen):
    # For the calls that follow. It is also the id of the trace.
    id: str
    # The id that the reply will have. Send it back as `reply`, to tell swipes with the same text apart.
    reply: str
    campaign: str
    # The books that Lorestone reads, so that the client can leave its own copies out.
    books: list[str] = Field(default_factory=list)
    blocks: list[Block] = Field(default_factory=list)
    tools: list[ToolOffer] = Field(default_factory=list)
    # By a message's number: its text without commands. An empty one is left out.
    rewrites: dict[int, str] = Field(default_factory=dict)
    # To show the user in place of a reply.
    answer: str = ""
    # To show the user beside the reply: what a command has deleted, or that a new chat can continue another.
    notice: str = ""
    # Memory borrows the client's model: ask for its questions after the reply or the answer.
    borrows: bool = False


class ExtensionTurns:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._lock = threading.Lock()
        self._latest: OrderedDict[str, tuple[Exchange, WriterTools]] = OrderedDict()
        self._unfinished: set[str] = set()

    def begin(self, campaign_id: str, name: str, asking: TurnRequest) -> TurnResponse:
        runtime = self._turns.runtime
        setup = setup_of(runtime, campaign_id)
        if not setup.settings.proxy.enabled or setup.settings.proxy.paused:
            return TurnResponse(id="", reply="", campaign=name)
        if asking.lends:
            runtime.state(ClientModels).setdefault(campaign_id, ClientModel()).context = asking.context
        story, held, failures = _story(asking), list[Exchange](), list[str]()
        client = Client(always_writes=asking.always_writes, hold=held.append)
        with survived(failures, "The reply got no lore"):
            held.append(self._turns.take(setup, story, asking, client))
        if not held:
            raise UnavailableError(failures[0])
        exchange = held[-1]
        exchange.warnings += failures
        answer, exchange.answer = exchange.answer, ""
        borrows = False
        with survived(exchange.warnings, "Memory has no model"):
            borrows = asking.lends and switch.borrows(runtime, campaign_id)
        briefed = TurnResponse(
            id=exchange.trace_id, reply=exchange.reply_id, campaign=name, answer=answer, borrows=borrows
        )
        if answer and not asking.always_writes:
            return briefed
        exchange.mind_the_share(exchange.lore.tokens, asking.context)
        calls = WriterTools(runtime, exchange)
        # The client can't force a call, so what needs no model is done at once.
        calls.settle_orders(writer_may=asking.tools)
        has_tools = asking.tools and WriterTools.wanted(exchange)
        must_call = exchange.settings.tools.mandatory and calls.tools and not asking.tool_round
        instruction = calls.instruction or (_CALL_A_TOOL if must_call else "")
        orders = [Block("last_user", instruction)] if has_tools and instruction else []
        self._keep(exchange, calls)
        with survived(exchange.warnings, "No earlier chat was offered"):
            exchange.notices += _offer(runtime, exchange)
        commands = setup.settings.commands
        return briefed.model_copy(
            update={
                "books": books.names_read(runtime, campaign_id),
                "blocks": [*exchange.lore.blocks, *orders],
                "tools": list(map(offer_of, calls.tools)) if has_tools else [],
                "notice": "" if answer else " ".join(exchange.notices),
                "rewrites": asides.rewrites(story.messages, commands.prefix) if commands.enabled else {},
            }
        )

    def call(self, grant: Grant, turn_id: str, tool: str, arguments: object) -> ToolUse:
        exchange, calls = self._find(grant, turn_id)
        use = calls.call(tool, arguments)
        # A client tells of a round's words before it runs that round's calls.
        if turn_id not in self._unfinished:
            self._turns.wait_until_saved()
            with self._turns.runtime.database.write() as connection:
                traces.add_tool_uses(
                    connection, exchange.view.campaign_id, exchange.uses[-1:], trace_id=turn_id
                )
        return use

    def finish(self, grant: Grant, turn_id: str, reply: str) -> None:
        """Only the first call does anything. A reply that was continued is given whole."""
        exchange, _ = self._find(grant, turn_id)
        with self._lock:
            if turn_id not in self._unfinished:
                return
            self._unfinished.remove(turn_id)
        if exchange.place.generation == "continue" and exchange.path:
            reply = without_thoughts(reply).strip().removeprefix(exchange.path[0].content)
        self._turns.finish(exchange, reply)

    def _keep(self, exchange: Exchange, calls: WriterTools) -> None:
        if not exchange.place.makes_a_turn:
            self._turns.finish(exchange, "")
            return
        with self._lock:
            self._latest[exchange.trace_id] = exchange, calls
            self._unfinished.add(exchange.trace_id)
            if len(self._latest) > _MOST_OPEN:
                self._unfinished.discard(self._latest.popitem(last=False)[0])

    def _find(self, grant: Grant, turn_id: str) -> tuple[Exchange, WriterTools]:
        found = self._latest.get(turn_id)
        if found is None or not grant.covers(found[0].view.campaign_id):
            raise NotFoundError("That reply is no longer under way here. The server may have been restarted.")
        return found


def _offer(runtime: Runtime, exchange: Exchange) -> list[str]:
    """Once, with the first reply of a chat."""
    view, commands, story = exchange.view, exchange.settings.commands, exchange.story
    is_first = exchange.place.length <= _OPENING and sum(turn.role == "user" for turn in exchange.path) == 1
    is_due = is_first and exchange.place.generation == "normal" and not (story.tool_round or view.after_id)
    if not (is_due and (earlier := playthroughs.offer(runtime, view.campaign_id, view.chat_id))):
        return []
    how = f"send {commands.prefix}continue" if commands.enabled else "open Lorestone's feed"
    return [f"This chat starts afresh. To keep the memories of “{earlier.title}”, {how}."]


def _story(asking: TurnRequest) -> Story:
    messages = [Message(each.role, each.content.strip(), each.name) for each in asking.messages]
    # The client hands over its whole chat, and cuts it afterwards. What it will cut can be recalled.
    sizes = accumulate(estimate_tokens(each.content) for each in reversed(messages))
    kept = sum(1 for _ in takewhile(lambda size: size <= asking.context * _SHARE_OF_THE_CHAT, sizes))
    return Story(
        messages,
        head=head_of(asking.prompt),
        cast=Cast(asking.character, asking.user),
        generation=asking.type or "normal",
        tool_round=asking.tool_round,
        window=max(kept, 1) if asking.context else None,
        keeps_macros=not asking.expand_macros,
        is_whole=bool(asking.context) or asking.index is None,
    )
