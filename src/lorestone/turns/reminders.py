"""What goes before the writer beside the lore: notebooks, the scene, and the story that has passed."""

import re

from lorestone.authoring import recaps
from lorestone.chats.asides import without_commands
from lorestone.codex import embedding
from lorestone.codex.runtime import Runtime
from lorestone.memory import chat_state
from lorestone.memory.past import Past
from lorestone.memory.scene import in_settings
from lorestone.model.results import Block
from lorestone.model.tokens import estimate_tokens
from lorestone.model.trace import Trace
from lorestone.recall.signals import texts_to_embed
from lorestone.turns.exchange import Exchange, survived

# About this many messages leave the window with each reply.
_GOING = 4


def for_exchange(runtime: Runtime, past: Past, exchange: Exchange, ceiling: int | None) -> list[Block]:
    """Under a ceiling the most needed are kept, and they leave half of it to the lore."""
    if exchange.view.chat_id is None:
        return []
    state, settings = exchange.state, exchange.settings
    scene = "\n".join(f"{name}: {', '.join(values)}" for name, values in in_settings(settings).items())
    wanted = [
        chat_state.authors_block(state, settings),
        _wrapped("scene", scene),
        _wrapped("your_private_notebook", chat_state.notebook_text(state.notebook)),
    ]
    with survived(exchange.warnings, "The earlier story was not recalled"):
        wanted.append(_wrapped("story_so_far", recaps.story_so_far(runtime, exchange.view, settings)))
        wanted.append(_wrapped("earlier_in_this_chat", _earlier(runtime, past, exchange)))
    kept, left = [], None if ceiling is None else ceiling // 2
    for block in (each for each in wanted if each.text):
        if left is None or (tokens := estimate_tokens(block.text)) <= left:
            left = None if left is None else left - tokens
            kept.append(block)
    return kept[::-1]


def _wrapped(tag: str, text: str) -> Block:
    """Nothing in the text can close its wrapper."""
    if not text:
        return Block("last_user", "")
    inside = re.sub(rf"(?i)<(?=\s*/\s*{tag})", "‹", text)
    return Block("last_user", f"<{tag}>\n{inside}\n</{tag}>")


def _earlier(runtime: Runtime, past: Past, exchange: Exchange) -> str:
    """Messages that the client no longer sends, and that bear on the latest."""
    before, settings, scene = exchange.place.before, exchange.settings, exchange.scene
    if not (before and scene.messages and settings.memory.past_budget) or settings.recall.mode == "keywords":
        return ""
    model = embedding.ready_embedder(runtime, exchange.view.campaign_id, [], Trace(mode="auto"))
    if model is None:
        return ""
    gone = [turn.message for turn in reversed(exchange.path) if turn.position <= before.position]
    going = [turn.message for turn in exchange.path if 0 < turn.position - before.position <= _GOING]
    found = past.bearing_on(
        exchange.view.chat_id or "",
        without_commands(gone, settings.commands.prefix),
        going,
        "".join(texts_to_embed(scene.messages[-1:])),
        model,
        settings.memory.past_budget,
    )
    speakers = {"user": scene.user, "assistant": scene.character}
    return "\n\n".join(
        f"{each.name or speakers.get(each.role) or each.role}: {each.content}" for each in found
    )
