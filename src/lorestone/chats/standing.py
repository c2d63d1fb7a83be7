"""Where a request stands in its playthrough, and the view and the scene from there."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from propcache.api import cached_property
from sqlalchemy import Connection

from lorestone.chats import asides
from lorestone.chats.paths import Place
from lorestone.chats.story import Cast, Story, whose_card
from lorestone.chats.turn_tree import Path, TurnTree
from lorestone.core.chapter_order import ChapterOrder
from lorestone.core.chat import Generation, Past, Scene, Timers, Turn, as_told, card_texts, speakers_of
from lorestone.core.entry import CardText
from lorestone.core.errors import NotFoundError
from lorestone.core.settings import Settings
from lorestone.core.text import Speakers
from lorestone.core.view import View
from lorestone.lore import chapters
from lorestone.runtime import Runtime
from lorestone.store import campaigns, chats, revisions
from lorestone.store.tables import new_id

# Turns that the client has cut off are added to the scene up to this length.
_SCENE_LENGTH = 200


class Setup(NamedTuple):
    """All that a request needs of its campaign, so that one look at the codex serves."""

    campaign_id: str
    settings: Settings
    # By the character's name.
    cards: dict[str, dict[CardText, str]]
    # Asked only where a chapter is set.
    chapter_order: Callable[[], ChapterOrder]


def setup_of(runtime: Runtime, campaign_id: str) -> Setup:
    def read(connection: Connection) -> Setup:
        cards = {name: card_texts(card) for name, card in campaigns.cards(connection, campaign_id).items()}
        return Setup(
            campaign_id,
            runtime.settings(campaign_id),
            cards,
            partial(chapters.chapter_order, runtime, campaign_id),
        )

    return runtime.cached(("setup", campaign_id), read)


@dataclass(frozen=True)
class Standing:
    story: Story
    place: Place
    own: Path = field(default_factory=Path)
    # The id that the reply's turn has or will have. What is written meanwhile belongs to it.
    reply_id: str = field(default_factory=new_id)
    # The latest of the turns that the codex has.
    stored_id: str | None = None
    # After the last reply. `None` works them out from the messages.
    timers: Timers | None = None
    # When it was asked. Only a request that is asked now has its commands run and its reply's writes seen.
    moment: float = math.inf
    # The latest paths of the chats that this one continues, oldest first.
    forerunners: Sequence[Path] = ()
    # The turns whose writes it has from those, and from any before them that were forgotten.
    inherited: frozenset[str] = frozenset()

    @cached_property
    def path(self) -> Sequence[Turn]:
        """The chat's turns, the latest first."""
        return self.own.turns[::-1]

    @property
    def is_live(self) -> bool:
        return self.moment == math.inf


def outside_a_chat(story: Story) -> Standing:
    return Standing(story, Place(story.messages, story.generation, length=len(story.messages)))


def before_reply(
    connection: Connection,
    campaign_id: str,
    chat_id: str,
    reply_id: str,
    generation: Generation = "normal",
    moment: float = math.inf,
    window: int | None = None,
) -> Standing | None:
    """Where the request for a stored reply stood. `None` if the reply is gone, or opens its chat."""

    def load(key: str) -> TurnTree | None:
        with suppress(NotFoundError):
            return TurnTree(chats.get(connection, campaign_id, key), chats.tree(connection, key))
        return None

    tree = TurnTree(chats.get(connection, campaign_id, chat_id), chats.tree(connection, chat_id))
    reply = tree.turns.get(reply_id)
    own = tree.path_to(reply if generation == "continue" else reply and tree.parent(reply))
    if not (reply and (path := own.turns[::-1])):
        return None
    messages = [turn.message for turn in own.turns if not turn.is_kept_from(reply.name)]
    user, character = speakers_of(messages, Speakers("", reply.name))
    story = Story(messages, cast=Cast(character, user), generation=generation, window=window)
    place = Place(messages, generation, tree, path[0], path[0], length=path[0].position + 1)
    timers = timers_before(partial(chats.timers_of, connection), path, place, story)
    earlier = [each.path_to(each.head) for each in forerunners_of(tree, load)][::-1]
    inherited = revisions.inherited_from(connection, tree.chat.after_id)
    return Standing(story, place, own, reply.id, path[0].id, timers, moment, earlier, inherited)


def forerunners_of(tree: TurnTree, load: Callable[[str], TurnTree | None]) -> Iterator[TurnTree]:
    """The chats that it continues, the latest first, up to any that was forgotten."""
    seen = {None, tree.chat.id}
    while tree.chat.after_id not in seen and (earlier := load(tree.chat.after_id or "")):
        seen.add(earlier.chat.id)
        yield (tree := earlier)


def timers_before(
    timers_of: Callable[[str], Timers | None], path: Sequence[Turn], place: Place, story: Story
) -> Timers | None:
    """Those of the last finished reply. One that is being carried on starts from where it first did."""
    turns = path[:16]
    if story.tool_round:
        turns = turns[next((n for n, turn in enumerate(turns) if turn.role == "user"), len(turns)) :]
    elif place.generation == "continue":
        turns = turns[1:]
    replies = islice((turn for turn in turns if turn.role == "assistant"), 3)
    return next((timers for turn in replies if (timers := timers_of(turn.id)) is not None), None)


def speaker_of(setup: Setup, story: Story) -> str:
    return story.cast.character or whose_card(
        story.head, {name: card.get("description", "") for name, card in setup.cards.items()}
    )


def view_and_scene(setup: Setup, standing: Standing) -> tuple[View, Scene]:
    """As the writer has them."""
    story, place, settings = standing.story, standing.place, setup.settings
    character = speaker_of(setup, story)
    cut_off = (standing.own.turns[n] for n in reversed(range(_cut_off(standing))))
    known = (turn.message for turn in cut_off if not _is_withheld(turn, standing, character))
    earlier = list(islice(known, max(_SCENE_LENGTH - len(place.messages), 0)))
    messages = as_told([*reversed(earlier), *place.messages])
    if settings.commands.enabled:
        messages = asides.as_recalled(messages, settings.commands.prefix)
    own_reply = [standing.reply_id] if standing.is_live else []
    view = View(
        setup.campaign_id,
        standing.stored_id,
        "writer",
        character,
        chat_id=place.tree.chat.id if place.tree else None,
        path=standing.own.ids.union(own_reply) if place.tree else None,
        fork_id=place.tree.chat.fork_id if place.tree else None,
        after_id=place.tree.chat.after_id if place.tree else None,
        inherited=standing.inherited,
        alone=settings.memory.keeps_chats_apart,
        revealed=frozenset(standing.timers.revealed if standing.timers else ()),
        as_of=setup.chapter_order().as_of(settings.recall.as_of) if settings.recall.as_of else None,
    )
    scene = Scene(
        messages,
        character=character,
        user=story.cast.user,
        generation=place.generation,
        cut=max(place.length - len(messages), 0),
        card=setup.cards.get(character, {}),
        prompt=story.prompt,
        timers=standing.timers,
        seed=_seed(standing.path if story.tool_round else [], standing.reply_id, character),
        past=past_of(standing, character, settings),
    )
    return view, scene


def past_of(standing: Standing, speaker: str, settings: Settings) -> Past:
    place, window, own = standing.place, standing.story.window, standing.own
    told = partial(asides.told_in, prefix=settings.commands.prefix)
    if not (place.tree and own.turns):
        gone = max(len(place.messages) - window, 0) if window else 0
        return Past(f"begun with {hash(tuple(place.messages[:3]))}", place.messages, gone, told)
    earlier, withheld = list[Turn](), set[int]()
    for path in (*standing.forerunners, own):
        withheld |= {len(earlier) + n for n, turn in path.kept.items() if turn.is_kept_from(speaker)}
        earlier += () if path is own else path.turns
    if place.left_out:
        withheld |= {n for n, turn in enumerate(own.turns, len(earlier)) if turn.id in place.left_out}
    lines, gone = [*earlier, *own.turns] if earlier else own.turns, len(earlier) + _cut_off(standing)
    if window:
        sent = (n for n in reversed(range(gone, len(lines))) if n not in withheld)
        gone = next(islice(sent, window - 1, None), gone)
    return Past(place.tree.chat.id, lines, gone, told, frozenset(withheld))


def _cut_off(standing: Standing) -> int:
    """How many of the chat's turns the client no longer sends."""
    before, turns = standing.place.before, standing.own.turns
    return before.position - turns[0].position + 1 if before and turns else 0


def _is_withheld(turn: Turn, standing: Standing, speaker: str) -> bool:
    return turn.is_kept_from(speaker) or turn.id in standing.place.left_out


def _seed(under_way: Sequence[Turn], reply_id: str, character: str) -> int:
    """A reply's dice follow from its id, so they fall the same in each of its requests, and in a replay."""
    rounds = takewhile(lambda turn: turn.role == "assistant" and turn.name in ("", character), under_way)
    return zlib.crc32([reply_id, *(turn.id for turn in rounds)][-1].encode())
