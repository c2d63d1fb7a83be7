"""The authors' rules: what bars an entry, reveals it or times it, and what it brings along or excludes."""

from collections.abc import Iterator, Sequence

from lorestone.core.chat import Spell, Timers
from lorestone.core.entry import Entry, is_standing
from lorestone.core.tracker import is_empty
from lorestone.recall.budget import Allowance, fit
from lorestone.recall.context import Candidate, Context, why_gated

# No guess is sticky. A faint one starts no cooldown, which would keep the entry out just when it is named.
_STARTS_COOLDOWN = 0.3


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
    if is_empty(entry):
        return "it is a tracker with nothing in it yet"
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


def add_cascades(candidates: list[Candidate], context: Context) -> list[Candidate]:
    """Each entry is followed by those that it brings along, one step deep and with no key needed."""
    if not any(candidate.entry.rules.cascade for candidate in candidates):
        return candidates
    result: dict[int, Candidate] = {}
    proposed = {candidate.slot: candidate for candidate in candidates}
    for candidate in candidates:
        result.setdefault(candidate.slot, candidate)
        for slot in (slot for title in candidate.entry.rules.cascade for slot in context.titled(title)):
            entry = context.index[slot]
            if slot in result or (slot in proposed and proposed[slot].firm):
                continue
            if refusal := why_barred(entry, context) or _why_not_brought(entry, context):
                context.trace.reject(entry, refusal)
            else:
                reasons = [f"comes with {candidate.entry.label}"]
                result[slot] = Candidate(slot, entry, candidate.relevance, reasons)
    return list(result.values())


def fit_together(candidates: list[Candidate], context: Context, taken: int) -> tuple[list[Candidate], float]:
    """Fit the budget, drop what can't stand beside the rest, and give its room on. Says what is left."""
    while True:
        kept = fit(candidates, allowance := Allowance(context, taken), context)
        loser, reason = next(_clashes(kept, context), (None, ""))
        if loser is None:
            return kept, allowance.left
        context.trace.reject(loser.entry, reason, loser.relevance)
        candidates = [candidate for candidate in candidates if candidate is not loser]


def _why_not_brought(entry: Entry, context: Context) -> str | None:
    if context.dice.random() * 100 >= entry.rules.probability:
        return f"it lost its roll (probability {entry.rules.probability:g}%)"
    return None


def _clashes(kept: list[Candidate], context: Context) -> Iterator[tuple[Candidate, str]]:
    by_slot = {candidate.slot: candidate for candidate in kept}
    bound = [
        each
        for each in reversed(kept)
        if (each.entry.rules.requires or each.entry.rules.excludes) and not is_exempt(each.entry, context)
    ]
    for candidate in bound:
        for title in candidate.entry.rules.requires:
            # A title that no entry has is ignored.
            if (slots := context.traits.titled(title)) and by_slot.keys().isdisjoint(slots):
                yield candidate, f"it requires {title}, which isn't in"
    for candidate in bound:
        for title in candidate.entry.rules.excludes:
            for slot in context.traits.titled(title):
                if slot in by_slot and slot != candidate.slot:
                    yield _loser(candidate, by_slot[slot], context)


def _loser(excluder: Candidate, other: Candidate, context: Context) -> tuple[Candidate, str]:
    """The entry that names the other gives way, unless the other is a mere guess, or the lesser of a pair."""
    mutual = any(excluder.slot in context.traits.titled(title) for title in other.entry.rules.excludes)

    def strength(candidate: Candidate) -> tuple[bool, float, int]:
        return candidate.firm, candidate.entry.rules.priority, -candidate.slot

    wins = strength(excluder) > strength(other) if mutual else excluder.firm and not other.firm
    if wins and not is_exempt(other.entry, context):
        return other, f"excluded by {excluder.entry.label}"
    return excluder, f"it excludes {other.entry.label}, which is in"
