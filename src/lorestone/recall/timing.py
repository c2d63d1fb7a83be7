"""What one reply's recall hands on to the next: sticky spells, cooldowns, and what went in lately."""

from collections.abc import Sequence

from lorestone.model.entry import Entry
from lorestone.model.scene import Spell, Timers
from lorestone.recall.context import Candidate, Context

# No guess is sticky. A faint one starts no cooldown, which would keep the entry out just when it is named.
_STARTS_COOLDOWN = 0.3


def needs_timers(context: Context) -> bool:
    settings = context.settings.recall
    return bool(context.traits.timed or settings.cooldown or settings.skip_recent or settings.decay)


def at_this_turn(timers: Timers, context: Context) -> Timers:
    """Drop the spells that have ended, whose entry was edited, or that the chat has gone back behind."""
    if not (timers.sticky or timers.cooldown):
        return timers
    length = context.scene.length

    def standing(spells: dict[str, Spell]) -> dict[str, Spell]:
        return {
            entry_id: spell
            for entry_id, spell in spells.items()
            if spell.start < length
            and (entry := _entry(entry_id, context))
            and entry.version == spell.version
        }

    cooldown = {
        entry_id: spell for entry_id, spell in standing(timers.cooldown).items() if length < spell.end
    }
    sticky = {}
    for entry_id, spell in standing(timers.sticky).items():
        if length < spell.end:
            sticky[entry_id] = spell
        elif (entry := _entry(entry_id, context)) and entry.rules.cooldown:
            # The cooldown starts at the scan that notices the end.
            cooldown[entry_id] = Spell(start=length, end=length + entry.rules.cooldown, version=entry.version)
    return timers.model_copy(update={"sticky": sticky, "cooldown": cooldown})


def after(chosen: Sequence[Candidate], passed_over: Sequence[Candidate], context: Context) -> Timers:
    timers, length, settings = context.timers, context.scene.length, context.settings.recall
    sticky, cooldown = dict(timers.sticky), dict(timers.cooldown)
    for candidate in chosen:
        entry = candidate.entry
        for spells, messages, starts in (
            (sticky, entry.rules.sticky, candidate.firm),
            (cooldown, entry.rules.cooldown, candidate.firm or candidate.relevance >= _STARTS_COOLDOWN),
        ):
            if messages and starts:
                spells.setdefault(entry.id, Spell(start=length, end=length + messages, version=entry.version))
    remembered = max(settings.cooldown, settings.skip_recent_depth if settings.skip_recent else 0)
    since = {entry_id: replies + 1 for entry_id, replies in timers.since.items() if replies + 1 < remembered}
    if remembered:
        since |= {candidate.entry.id: 0 for candidate in chosen}
    return Timers(
        sticky=sticky,
        cooldown=cooldown,
        since=since,
        streak=_counted_up(timers.streak, chosen) if settings.decay else {},
        skipped=_counted_up(timers.skipped, passed_over) if settings.decay else {},
        revealed=sorted(context.revealed),
    )


def _counted_up(counts: dict[str, int], candidates: Sequence[Candidate]) -> dict[str, int]:
    return {candidate.entry.id: counts.get(candidate.entry.id, 0) + 1 for candidate in candidates}


def _entry(entry_id: str, context: Context) -> Entry | None:
    slot = context.index.slots.get(entry_id)
    return None if slot is None else context.index.entries[slot]
