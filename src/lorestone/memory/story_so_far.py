"""What the writer is told of the story so far, and of the scene that memory last noted."""

from collections.abc import Sequence
from typing import NamedTuple

from cachetools import LRUCache

from lorestone.chats.asides import story_of
from lorestone.core.chat import Turn
from lorestone.core.entry import Entry
from lorestone.core.settings import Settings
from lorestone.core.tokens import estimate_tokens, opening
from lorestone.core.view import View
from lorestone.memory import recaps
from lorestone.memory.digest import digest
from lorestone.memory.recaps import SCENE, RecapChain, mark_of
from lorestone.runtime import Runtime

# Of the budget, the most that one recap may take while there are others.
_SHARE = 0.45
_QUOTED = "Some lines from the part that has no recap yet:"
_FEWEST_QUOTED = 80


class Window(NamedTuple):
    """Where a prompt stands in its chat."""

    # The chat's own turns that it has no longer and may recall, oldest first.
    gone: Sequence[Turn]
    # The positions of its first message and of its last.
    first: int
    last: int


class Told(NamedTuple):
    story: str = ""
    scene: dict[str, list[str]] | None = None
    # How many messages have come since that scene.
    ago: int = 0
    # The recaps of messages that the prompt has itself.
    needless: str = ""


class _Digests(LRUCache[int, str]):
    def __init__(self) -> None:
        super().__init__(256)


def in_full(runtime: Runtime, view: View, settings: Settings) -> str:
    """As for a prompt that has none of the chat."""
    return _within(recaps.telling(runtime, view), settings.scribe.budget) if view.chat_id else ""


def for_a_prompt(runtime: Runtime, view: View, settings: Settings, window: Window, budget: int) -> Told:
    chain = recaps.telling(runtime, view)
    own = [each for each in chain.scenes if each.id not in chain.inherited]
    latest = chain.scenes[-1] if chain.scenes else None
    reached = max((mark_of(each).last or 0 for each in own), default=-1)
    needless = _needless(chain, own, window)
    quoted = ""
    if settings.memory.enabled and window.gone:
        untold = window.gone[max(len(window.gone) - (window.gone[-1].position - reached), 0) :]
        share = len(untold) / len(window.gone) * (1 - _SHARE * bool(chain.scenes))
        quoted = _quoted(runtime, untold, int(budget * round(share, 1)), settings)
    needed = chain.without({each.id for each in needless})
    story = "\n\n".join(filter(None, (_within(needed, budget - estimate_tokens(quoted)), quoted)))
    # While memory catches up, its latest scene is long past.
    scene = (
        latest.extras.get(SCENE) if latest and window.last - reached <= 2 * settings.memory.every else None
    )
    return Told(story, scene, window.last - reached, "\n".join(each.content for each in needless))


def _needless(chain: RecapChain, own: Sequence[Entry], window: Window) -> list[Entry]:
    """Memory's are for what has left the prompt. One that a person asked for always goes."""
    if not all(SCENE in each.extras for each in own):
        return []
    wholes = (each for each in (*chain.arcs, *chain.stories) if each.id not in chain.inherited)
    told = (*own, *(() if chain.inherited else wholes))
    return [each for each in told if (mark_of(each).first or 0) >= window.first]


def _quoted(runtime: Runtime, untold: Sequence[Turn], tokens: int, settings: Settings) -> str:
    """In steps, so that it isn't made again for each turn."""
    untold = untold[: len(untold) - len(untold) % settings.memory.every]
    if not untold or tokens < _FEWEST_QUOTED:
        return ""
    # By every message, since one amid them may be edited, or withheld from this speaker alone.
    made, key = runtime.state(_Digests), hash((tokens, *((each.id, each.content) for each in untold)))
    if (text := made.get(key)) is None:
        told = ((each.name, story_of(each.message, settings.commands.prefix)) for each in untold)
        text = made[key] = digest([each for each in told if each[1]], tokens - estimate_tokens(_QUOTED))
    return text and f"{_QUOTED}\n{text}"


def _within(told: RecapChain, left: int) -> str:
    """The story, then the latest arcs and scenes that there is room for."""
    scenes, story = told.loose("scene") or told.scenes[-1:], told.stories[-1:]
    wanted = [*scenes[-1:], *story, *told.loose("arc")[::-1], *scenes[-2::-1], *told.arcs[::-1]]
    most = int(left * _SHARE) if len(wanted) > 1 else left
    texts: dict[str, str] = {}
    for entry in {each.id: each for each in wanted}.values():
        text = opening(entry.content, most - 2)
        if (size := estimate_tokens(text) + 2) > left:
            break
        texts[entry.id], left = text, left - size
    return "\n\n".join(texts[each.id] for each in (*story, *told.arcs, *scenes) if texts.get(each.id))
