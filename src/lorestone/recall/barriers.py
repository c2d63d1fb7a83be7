"""The rules that keep an entry out of this turn, however well it fits."""

from lorestone.model.conventions import is_standing
from lorestone.model.entry import Entry
from lorestone.recall.context import Context
from lorestone.recall.gating import why_gated


def is_bootstrapping(entry: Entry, context: Context) -> bool:
    return entry.rules.bootstrap and context.scene.length <= context.settings.recall.new_chat_threshold


def is_exempt(entry: Entry, context: Context) -> bool:
    """From gating, from the entries that it requires or excludes, and from the rules on repeating."""
    new_chat = context.scene.length <= context.settings.recall.new_chat_threshold
    wanted = is_standing(entry) or entry.id in context.scene.pinned
    return wanted or (new_chat and (entry.rules.bootstrap or entry.rules.seed))


def why_barred(entry: Entry, context: Context) -> str | None:
    return (
        context.index.why_unusable(entry)
        or _why_not_now(entry, context)
        or (
            None
            if is_exempt(entry, context)
            else _why_too_soon(entry, context) or why_gated(entry, context.state, context.settings.gating)
        )
    )


def _why_not_now(entry: Entry, context: Context) -> str | None:
    rules, scene, timers = entry.rules, context.scene, context.timers
    if rules.triggers and scene.generation not in rules.triggers:
        return f"it is only for {' or '.join(rules.triggers)} generations"
    if rules.characters:
        listed = context.speakers.character.casefold() in {name.casefold() for name in rules.characters}
        if listed == rules.exclude_characters:
            return f"its character filter is {'against' if listed else 'for'} {', '.join(rules.characters)}"
    if scene.length < rules.delay:
        return f"it is delayed until the chat has {rules.delay} messages"
    if entry.id in timers.cooldown and entry.id not in timers.sticky:
        return f"it is on cooldown until the chat has {timers.cooldown[entry.id].end} messages"
    return None


def _why_too_soon(entry: Entry, context: Context) -> str | None:
    since = context.timers.since.get(entry.id)
    if since is None or entry.id in context.timers.sticky:
        return None
    settings = context.settings.recall
    if since < settings.cooldown:
        return f"it is on re-injection cooldown (recall.cooldown is {settings.cooldown})"
    if settings.skip_recent and since < settings.skip_recent_depth:
        return "it went in lately (recall.skip_recent)"
    return None
