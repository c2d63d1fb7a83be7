"""The signals for one entry, in short phrases."""

import numpy as np

from lorestone.index.words import searchable_text
from lorestone.recall.signals import Signals

_CLOSE = 0.2
_TELLING = 0.45
_FORMS = {"inflection": ", in another form", "part": "", "misspelling": ", misspelt", "key": "", "title": ""}


def reasons_for(slot: int, signals: Signals) -> list[str]:
    found = (_mention(slot, signals), _meaning(slot, signals), _words(slot, signals), _link(slot, signals))
    return [reason for reason in found if reason] or [_faint(slot, signals)]


def _mention(slot: int, signals: Signals) -> str | None:
    if not signals.history.freshest[slot]:
        return None
    slots, _, every_age = signals.every_mention
    ages = every_age[slots == slot].astype(int).tolist()
    mention = signals.mentioned[ages[0]].by_slot[slot]
    often = f", {len(ages)} times in all" if len(ages) > 1 else ""
    return f"mentioned: “{mention.name}”{_FORMS[mention.form]}{_when(ages[0])}{often}"


def _meaning(slot: int, signals: Signals) -> str | None:
    if not signals.by_meaning:
        return None
    cosines = [nearness.by_slot[slot] for nearness in signals.nearness_of_each]
    age = 0 if cosines[0] >= _CLOSE else int(np.argmax(cosines))
    return f"close in meaning{_when(age)}" if cosines[age] >= _CLOSE else None


def _words(slot: int, signals: Signals) -> str | None:
    if slot in signals.mentioned[0].by_slot:
        return None
    shared = signals.telling_words.keys() & set(
        signals.context.lexicon.analyser.terms(searchable_text(signals.context.index[slot]))
    )
    best = sorted((signals.telling_words[term] for term in shared), reverse=True)[:3]
    words = [word for rarity, word in best if rarity >= _TELLING]
    return f"shares {', '.join(f'“{word}”' for word in words)}" if words else None


def _link(slot: int, signals: Signals) -> str | None:
    index = signals.context.index
    if signals.history.freshest[slot]:
        return None
    other = next((other for other in signals.in_play if slot in signals.links_of(other)), None)
    if other is None and signals.in_play:
        own = signals.links_of(slot)
        other = next((other for other in signals.in_play if other in own), None)
    return None if other is None else f"linked to {index[other].label}"


def _faint(slot: int, signals: Signals) -> str:
    lexicon = signals.context.lexicon
    if slot in lexicon.passages.slots:
        return "among passages that match"
    return (
        "other entries often mention it"
        if lexicon.names.fame(signals.size)[slot] >= 3
        else "a faint likeness"
    )


def _when(age: int) -> str:
    return "" if age == 0 else ", a message ago" if age == 1 else f", {age} messages ago"
