"""Secrets that come out when the story names another entry."""

from lorestone.recall.context import Context
from lorestone.recall.mentions import Mentions


def reveal(context: Context) -> None:
    """Those of earlier replies on this path stay out, though the words that did it have left the scene."""
    if not context.traits.revealable:
        return
    mentions, timers = Mentions(context), context.scene.timers
    named = {
        slot
        for message in context.scene.messages
        for slot, mention in mentions.of(message.content).by_slot.items()
        if mention.form in ("key", "title")
    }
    earlier = set(timers.revealed if timers else ())
    context.revealed = frozenset(
        secret.id
        for secret in (context.index[slot] for slot in context.traits.revealable)
        if secret.id in earlier
        or any(named.intersection(context.traits.titled(each)) for each in secret.revealed_by)
    )
    context.index.reveal(context.revealed)
