"""Beginning and finishing each request of a chat."""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lorestone.authoring import triggers
from lorestone.chats.asides import commands_in, is_out_of_character
from lorestone.chats.paths import add_reply
from lorestone.chats.standing import Setup, Standing, outside_a_chat, speaker_of
from lorestone.chats.story import Piece, Story, read_story
from lorestone.chronicle import switch
from lorestone.chronicle.borrowing import ClientModels
from lorestone.connections import asking
from lorestone.core.chat import Hints, Message, TraceRecord, Turn, without_thoughts
from lorestone.core.trace import Trace
from lorestone.index import embedding, messages
from lorestone.index.cache import Indexes
from lorestone.index.embedders import Embedder
from lorestone.recall.signals import texts_to_embed
from lorestone.runtime import Runtime
from lorestone.store.tables import as_datetime, now
from lorestone.tools import keeper
from lorestone.turns import writer_tools
from lorestone.turns.exchange import Exchange, survived
from lorestone.turns.ledger import Ledger
from lorestone.turns.turn import Client, Decisions, take_turn

# Saving waits this long, so that it doesn't compete with the reply's last bytes.
_SAVE_AFTER_SECONDS = 0.1
# Longer than a reply takes, so that none is under way in a ledger that is dropped.
_IDLE_SECONDS = 600

_log = logging.getLogger(__name__)


class Turns:
    """Follows every chat of one codex. No reply waits for its chat to be saved: a thread does that."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._ledgers: dict[str, Ledger] = {}
        self._last_used: dict[str, float] = {}
        self._ledgers_lock = threading.Lock()
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="lorestone-turns")
        self._embedder = ThreadPoolExecutor(1, thread_name_prefix="lorestone-replies")
        # By chat, so that a busy server skips the replies that a chat has already gone past.
        self._to_embed: dict[str | None, tuple[Exchange, str]] = {}
        self._save_is_due = False
        self._finished: deque[tuple[Exchange, str, TraceRecord]] = deque()
        self._taking = threading.Lock()
        self._once_saved: deque[tuple[Exchange, Turn]] = deque()

    def close(self) -> None:
        self._embedder.shutdown(cancel_futures=True)
        self._writer.submit(self._save)
        self._writer.shutdown()

    def wait_until_saved(self, seconds: float = 2) -> None:
        with suppress(TimeoutError):
            self._writer.submit(self._save).result(seconds)

    def read(
        self, campaign_id: str, pieces: Sequence[Piece], hints: Hints, *, streamed: bool, learn: bool = True
    ) -> Story:
        """The story in a request. Its client's habits are learnt, unless the request is of our own making."""
        ledger = self._ledger(campaign_id)
        with ledger.lock:
            return read_story(
                pieces, hints, ledger.habits if learn else ledger.habits.copy(), streamed=streamed
            )

    def take(self, setup: Setup, story: Story, hints: Hints, client: Client) -> Exchange:
        """The turn of a request that is asked now. Its messages are added to their chat."""
        if client.lent:
            asking.lend(self.runtime, setup.campaign_id, client.lent)
            self.runtime.state(ClientModels).pop(setup.campaign_id, None)
        return take_turn(self.runtime, setup, partial(self._locate, setup, story, hints), client)

    def finish(self, exchange: Exchange, reply: str) -> None:
        """Keep the reply, whole or cut short, and the trace. The next request finds them, however soon.

        It takes no lock, so an event loop may call it.
        """
        reply = without_thoughts(reply)
        self._finished.append((exchange, reply, _record(exchange)))
        if (
            exchange.settings.recall.mode != "keywords"
            and exchange.place.makes_a_turn
            and not exchange.answer
        ):
            self._to_embed[exchange.view.chat_id] = exchange, reply
            self._embedder.submit(self._embed, exchange.view.chat_id)
        if exchange.decision and exchange.asked and exchange.place.makes_a_turn:
            self.runtime.state(Decisions)[exchange.asked.id] = exchange.decision
        if not self._save_is_due:
            self._save_is_due = True
            self._writer.submit(self._save, _SAVE_AFTER_SECONDS)

    def _locate(self, setup: Setup, story: Story, hints: Hints, warnings: list[str]) -> Standing:
        self._take_finished()
        story.cast = replace(story.cast, character=speaker_of(setup, story))
        standing = outside_a_chat(story)
        with survived(warnings, "The chat could not be followed, so timed effects are guessed"):
            standing = self._ledger(setup.campaign_id).follow(story, hints, warnings)
        if standing.path and commands_in(standing.path[0].message, setup.settings.commands.prefix):
            # Commands read the chat and its traces from the codex.
            self.wait_until_saved()
        return standing

    def _take_finished(self) -> None:
        with self._taking:
            while self._finished:
                with survived([], "A reply was not recorded"):
                    self._add_reply(*self._finished.popleft())

    def _add_reply(self, exchange: Exchange, reply: str, record: TraceRecord) -> None:
        ledger, place, recall = self._ledger(exchange.view.campaign_id), exchange.place, exchange.recall
        with ledger.lock:
            if place.tree and place.makes_a_turn:
                place = replace(place, tree=ledger.keep(place.tree, exchange.path))
            turn = add_reply(place, Message("assistant", reply, exchange.scene.character), exchange.reply_id)
            if place.last and place.makes_a_turn:
                ledger.unfinished.pop(place.last.id, None)
                ledger.unfinished.update({} if turn else {place.last.id: exchange.reply_id})
            timers = recall.timers if recall else exchange.scene.timers if exchange.answer else None
            if turn and timers is not None and place.generation != "continue":
                ledger.note_timers(turn.id, timers)
            if not exchange.answer:
                record = record.model_copy(update={"turn_id": turn and turn.id})
                ledger.note_trace(record, keep=exchange.settings.proxy.traces)
        if turn and not exchange.answer:
            self._once_saved.append((exchange, turn))

    def _follow_up(self, exchange: Exchange, reply: Turn) -> None:
        view = replace(exchange.view, turn_id=reply.id)
        order = " ".join(map(writer_tools.wording, exchange.orders))
        in_story = not (exchange.asked and is_out_of_character(exchange.asked.content))
        if (exchange.settings.keeper.enabled and in_story) or (order and asking.every(self.runtime)):
            keeper.request(self.runtime, view, order)
        triggers.after_reply(self.runtime, view)
        if exchange.settings.memory.enabled:
            switch.after_reply(self.runtime, view)

    def _embed(self, chat_id: str | None) -> None:
        """While the user reads the reply, so that the next request has only their own words to embed."""
        if chat_id not in self._to_embed:
            return
        exchange, reply = self._to_embed.pop(chat_id)
        so_far = (
            exchange.path[0].content if exchange.path and exchange.path[0].id == exchange.reply_id else ""
        )
        texts = texts_to_embed([Message("assistant", f"{so_far} {reply.strip()}".strip())])
        with survived([], "The reply is not embedded yet"):
            model = embedding.ready_embedder(
                self.runtime, exchange.view.campaign_id, texts, Trace(mode="auto")
            )
            if model and exchange.path and exchange.settings.memory.past_budget:
                with messages.following(self.runtime, exchange.scene) as chat:
                    is_due, chat.is_being_embedded = not chat.is_being_embedded, True
                if is_due:
                    self._embed_the_past(chat, model)

    def _embed_the_past(self, chat: messages.MessageIndex, model: Embedder) -> None:
        """A batch at a time, so that other chats' replies take their turn."""
        goes_on = False
        with survived([], "The chat's messages are not embedded yet"):
            goes_on = messages.work_ahead(self.runtime, chat, model)
        chat.is_being_embedded = goes_on
        # A server that is closing takes no more work.
        with suppress(RuntimeError):
            if goes_on:
                self._embedder.submit(self._embed_the_past, chat, model)

    def _save(self, delay: float = 0) -> None:
        time.sleep(delay)
        self._save_is_due = False
        self._take_finished()
        due = len(self._once_saved)
        warnings: list[str] = []
        unsaved = set(ledgers := dict(self._ledgers))
        for campaign_id, ledger in ledgers.items():
            with survived(warnings, "The chat is not saved yet, and will be with its next reply"):
                ledger.save()
                unsaved.remove(campaign_id)
        for _ in range(due):
            exchange, reply = self._once_saved.popleft()
            if exchange.view.campaign_id in unsaved:
                self._once_saved.append((exchange, reply))
                continue
            with survived(warnings, "The keeper and the scribe were not told of a reply"):
                self._follow_up(exchange, reply)
        for warning in warnings:
            _log.warning("%s", warning)
        self._drop_idle_ledgers()

    def _drop_idle_ledgers(self) -> None:
        """They follow their campaigns' indexes out of memory."""
        with self._ledgers_lock:
            for campaign_id, used in list(self._last_used.items()):
                idle = time.monotonic() - used >= _IDLE_SECONDS and campaign_id not in self.runtime.derived(
                    Indexes
                )
                if idle and self._ledgers[campaign_id].is_saved():
                    del self._ledgers[campaign_id], self._last_used[campaign_id]

    def _ledger(self, campaign_id: str) -> Ledger:
        with self._ledgers_lock:
            if campaign_id not in self._ledgers:
                self._ledgers[campaign_id] = Ledger(self.runtime.database, campaign_id)
            self._last_used[campaign_id] = time.monotonic()
            return self._ledgers[campaign_id]


def _record(exchange: Exchange) -> TraceRecord:
    trace = exchange.lore.trace
    trace.tools, trace.left_out = list(exchange.uses), exchange.left_out
    trace.window = exchange.story.window or (len(exchange.place.messages) if exchange.place.before else None)
    for warning in exchange.warnings:
        trace.warn(warning)
    return TraceRecord(
        id=exchange.trace_id,
        campaign_id=exchange.view.campaign_id,
        chat_id=exchange.view.chat_id,
        generation=exchange.place.generation,
        trace=trace,
        created_at=as_datetime(now()),
    )
