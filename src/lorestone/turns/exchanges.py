"""One request of a chat: where it stands, the lore for its reply, and what is kept of it."""

import logging
import random
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection

from lorestone.chats.following import Place, add_reply, follow
from lorestone.chats.pieces import Piece
from lorestone.chats.speakers import whose_card
from lorestone.chats.story import Story, read_story
from lorestone.codex import asking, embedding, recalling
from lorestone.codex.runtime import Runtime
from lorestone.llm.endpoint import Endpoint
from lorestone.model.chat import Hints, TraceRecord, Turn
from lorestone.model.connection import Usage
from lorestone.model.entry import CardText
from lorestone.model.errors import LorestoneError
from lorestone.model.results import Recall
from lorestone.model.scene import Message, Scene, Timers, card_texts
from lorestone.model.settings import Settings
from lorestone.model.trace import Trace
from lorestone.model.view import View
from lorestone.recall.controller.decision import PLANS, Decision
from lorestone.recall.signals import texts_to_embed
from lorestone.store import campaigns
from lorestone.store.tables import as_datetime, new_id, now
from lorestone.turns.ledger import Ledger

# Turns that the client has cut off are added to the scene up to this length.
_SCENE_LENGTH = 200
# Saving waits this long, so that it doesn't compete with the reply's last bytes.
_SAVE_AFTER_SECONDS = 0.1
_MOST_DECISIONS = 256

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Exchange:
    """A request on its way to the writer."""

    story: Story
    place: Place
    view: View
    scene: Scene
    settings: Settings
    # The last recall, which is the one that was sent.
    recall: Recall | None = None
    warnings: list[str] = field(default_factory=list)
    # The chat's own model, for a connection that borrows.
    lent: Endpoint | None = None
    decision: Decision | None = None


class Setup(NamedTuple):
    """All that a request needs of its campaign, so that one look at the codex serves."""

    campaign_id: str
    settings: Settings
    # By the character's name.
    cards: dict[str, dict[CardText, str]]
    # Whether any connection wants the chat's model and key.
    borrows: bool


def setup_of(runtime: Runtime, connection: Connection, campaign_id: str) -> Setup:
    cards = {name: card_texts(card) for name, card in campaigns.cards(connection, campaign_id).items()}
    borrows = any(each.borrow for each in asking.every(runtime))
    return Setup(campaign_id, runtime.settings(campaign_id), cards, borrows)


@contextmanager
def survived(warnings: list[str], consequence: str) -> Iterator[None]:
    """A fault in lore never costs a reply: whatever goes wrong in the block becomes a warning."""
    try:
        yield
    except Exception as error:
        expected = isinstance(error, LorestoneError)
        warnings.append(f"{consequence}: {error if expected else f'{type(error).__name__}, see the log.'}")
        if not expected:
            _log.exception("%s.", consequence)


class Turns:
    """Follows every chat of one codex. No call waits for a write: a thread of its own makes them."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._ledgers: dict[str, Ledger] = {}
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="lorestone-turns")
        self._embedder = ThreadPoolExecutor(1, thread_name_prefix="lorestone-replies")
        self._save_is_due = False
        # The controller's latest decisions, by the user's turn that each answered.
        self._decisions: OrderedDict[str, Decision] = OrderedDict()

    def close(self) -> None:
        self._embedder.shutdown(cancel_futures=True)
        self._writer.submit(self._save)
        self._writer.shutdown()

    def wait_until_saved(self, seconds: float = 2) -> None:
        with suppress(TimeoutError):
            self._writer.submit(self._save).result(seconds)

    def begin(
        self,
        setup: Setup,
        pieces: Sequence[Piece],
        hints: Hints,
        *,
        streamed: bool,
        lent: Endpoint | None = None,
    ) -> Exchange:
        campaign_id, settings, cards, _ = setup
        if lent:
            asking.lend(self._runtime, campaign_id, lent)
        ledger = self._ledger(campaign_id)
        with ledger.lock:
            story = read_story(pieces, hints, ledger.habits, streamed=streamed)
        warnings: list[str] = []
        place = Place(story.messages, story.generation, length=len(story.messages))
        earlier: list[Turn] = []
        known, timers = None, None
        with survived(warnings, "The chat could not be followed, so timed effects are guessed"):
            with ledger.trees() as trees:
                place = follow(trees, campaign_id, story, hints)
                if tree := place.tree:
                    ledger.keep(tree)
                    earlier = list(islice(tree.back_from(place.before), _room(place)))
                    path = tree.back_from(place.last_known)
                    known = next((turn.id for turn in path if turn.id not in tree.unsaved), None)
            timers = _timers_before(ledger, place, story)
        messages = [*(turn.message for turn in reversed(earlier)), *place.messages]
        descriptions = {name: card.get("description", "") for name, card in cards.items()}
        character = story.cast.character or whose_card(story.head, descriptions)
        scene = Scene(
            messages,
            character=character,
            user=story.cast.user,
            generation=place.generation,
            cut=max(place.length - len(messages), 0),
            card=cards.get(character, {}),
            prompt=story.prompt,
            timers=timers,
            seed=_seed(ledger, place, story),
        )
        view = View(campaign_id, known, "writer", character)
        return Exchange(story, place, view, scene, settings, warnings=warnings, lent=lent)

    def recall(self, exchange: Exchange, ceiling: int | None = None) -> Recall:
        """May be asked again with a lower ceiling: the dice fall the same, and no model is asked again."""
        given = self._runtime, exchange.view, exchange.scene, exchange.settings
        if exchange.settings.recall.mode not in PLANS:
            return recalling.recall(*given, ceiling=ceiling)
        asked, earlier = _asked(exchange.place), exchange.decision
        carries_on = exchange.story.tool_round or exchange.place.generation in ("continue", "quiet")
        if not earlier and carries_on and (earlier := self._decisions.get(asked)):
            earlier = replace(earlier, usage=Usage())
        recall, exchange.decision = recalling.recall_with_controller(
            *given, ceiling=ceiling, earlier=earlier, lent=exchange.lent
        )
        if asked and exchange.place.makes_a_turn:
            self._decisions[asked] = exchange.decision
            if len(self._decisions) > _MOST_DECISIONS:
                self._decisions.popitem(last=False)
        return recall

    def finish(self, exchange: Exchange, reply: str) -> None:
        """Keep the reply, whole or cut short, and the trace. The next request finds them, however soon."""
        ledger, place, recall = self._ledger(exchange.view.campaign_id), exchange.place, exchange.recall
        trace = recall.trace if recall else Trace(mode=exchange.settings.recall.mode)
        for warning in exchange.warnings:
            trace.warn(warning)
        with ledger.lock:
            turn = add_reply(place, Message("assistant", reply, exchange.scene.character))
            if turn and place.tree:
                ledger.keep(place.tree)
            if turn and recall and place.generation != "continue":
                ledger.note_timers(turn.id, recall.timers)
            record = TraceRecord(
                id=new_id(),
                campaign_id=exchange.view.campaign_id,
                chat_id=place.tree.chat.id if place.tree else None,
                turn_id=turn.id if turn else None,
                generation=place.generation,
                trace=trace,
                created_at=as_datetime(now()),
            )
            ledger.note_trace(record, keep=exchange.settings.proxy.traces)
        if not self._save_is_due:
            self._save_is_due = True
            self._writer.submit(self._save, _SAVE_AFTER_SECONDS)
        if turn and exchange.settings.recall.mode != "keywords":
            self._embedder.submit(self._embed, exchange.view.campaign_id, turn.message)

    def _embed(self, campaign_id: str, reply: Message) -> None:
        """While the user reads the reply, so that the next request has only their own words to embed."""
        with survived([], "The reply is not embedded yet"):
            embedding.ready_embedder(self._runtime, campaign_id, texts_to_embed([reply]), Trace(mode="auto"))

    def _save(self, delay: float = 0) -> None:
        time.sleep(delay)
        self._save_is_due = False
        warnings: list[str] = []
        for ledger in list(self._ledgers.values()):
            with survived(warnings, "The chat is not saved yet, and will be with its next reply"):
                ledger.save()
        for warning in warnings:
            _log.warning("%s", warning)

    def _ledger(self, campaign_id: str) -> Ledger:
        return self._ledgers.get(campaign_id) or self._ledgers.setdefault(
            campaign_id, Ledger(self._runtime.database, campaign_id)
        )


def _room(place: Place) -> int:
    return max(_SCENE_LENGTH - len(place.messages), 0)


def _latest(place: Place) -> list[Turn]:
    return list(islice(place.tree.back_from(place.last), 16)) if place.tree else []


def _asked(place: Place) -> str:
    """The id of the user's latest turn."""
    return next((turn.id for turn in _latest(place) if turn.role == "user"), "")


def _timers_before(ledger: Ledger, place: Place, story: Story) -> Timers | None:
    """Those of the last finished reply. One that is being carried on starts from where it first did."""
    turns = _latest(place)
    if story.tool_round:
        turns = turns[next((n for n, turn in enumerate(turns) if turn.role == "user"), len(turns)) :]
    elif place.generation == "continue":
        turns = turns[1:]
    replies = islice((turn for turn in turns if turn.role == "assistant"), 3)
    return next((timers for turn in replies if (timers := ledger.timers_of(turn.id)) is not None), None)


def _seed(ledger: Ledger, place: Place, story: Story) -> int:
    """New dice for a new reply, and the same while one reply takes several requests."""
    asked = _asked(place)
    if (story.tool_round or place.generation == "continue") and ledger.dice[0] == asked:
        return ledger.dice[1]
    seed = random.getrandbits(32)
    if place.makes_a_turn:
        ledger.dice = (asked, seed)
    return seed
