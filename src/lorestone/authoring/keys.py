"""Better keys: from the book and the campaign's chats alone, and from a model where one is asked for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lorestone.authoring import story_lines
from lorestone.authoring.names import is_everyday, names_of
from lorestone.authoring.passes import Pass, names_in
from lorestone.authoring.quotes import mentions
from lorestone.core.authoring import Finding
from lorestone.core.change import revision_of
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal
from lorestone.core.text import listed
from lorestone.core.tokens import opening
from lorestone.inbox import queue
from lorestone.inbox.likeness import name_key
from lorestone.index.keys import NATURAL, PhraseFinder, fold, is_plain
from lorestone.index.languages import latin_language
from lorestone.index.traits import why_a_switch
from lorestone.index.words import Analyser

_MOST_MESSAGES = 5000
# A form must be in this many messages, and a key may be shared by this many entries.
_FEWEST_USES, _MOST_SHARING = 2, 3
_MOST_SYNONYMS = 6
_WORD = re.compile(r"[^\W\d_]{3,}")


@dataclass(slots=True)
class _Advice:
    # Each key with why.
    drop: dict[str, str] = field(default_factory=dict)
    add: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class _Usage:
    """Which entries have each name, and which messages."""

    def __init__(self, every: Sequence[Entry], messages: Sequence[str]) -> None:
        self.messages = messages
        self.language = latin_language(fold(entry.content[:500]) for entry in every[:200])
        self.analyser = Analyser(self.language)
        self.owners: dict[str, list[Entry]] = {}
        self.part_owners = Counter(part for entry in every for part in {fold(each) for each in _parts(entry)})
        for entry in every:
            for name in {fold(each) for each in names_of(entry)}:
                self.owners.setdefault(name, []).append(entry)
        self.spellings = Counter(word for text in messages for word in set(_WORD.findall(text)))
        self.by_stem: dict[str, list[str]] = {}
        for word, _ in self.spellings.most_common():
            self.by_stem.setdefault(self.analyser.stem(fold(word)), []).append(word)
        finder = PhraseFinder()
        finder.add({*self.owners, *self.part_owners, *map(fold, self.spellings)} - {""})
        self._found: dict[str, set[int]] = {}
        for number, text in enumerate(map(fold, messages)):
            for name, start in finder.find(text):
                if NATURAL.stands_alone(name, text, start):
                    self._found.setdefault(name, set()).add(number)

    def of(self, name: str) -> set[int]:
        """The numbers of the messages that have it."""
        return self._found.get(fold(name.strip()), set())

    def rivals(self, name: str, entry: Entry) -> list[Entry]:
        return [each for each in self.owners.get(fold(name.strip()), ()) if each.id != entry.id]


def improve(work: Pass, some: Sequence[Entry], *, model: bool = False) -> None:
    every = [each for each in work.entries() if each.enabled and not each.recap]
    lines = story_lines.played(work.runtime, work.view.campaign_id, _MOST_MESSAGES)
    usage = _Usage(every, [line.text for line in lines])
    # A constant needs no key, and a switch's keys are its author's machinery.
    some = [
        each
        for each in some
        if each.enabled and not (each.recap or each.rules.constant or why_a_switch(each))
    ]
    changeable = {each.id for each in work.changeable(some)}
    refused: dict[str | None, list[list[str]]] = {}
    for proposal in queue.decided(work.runtime, work.view.campaign_id, "keys", "rejected"):
        refused.setdefault(proposal.entry_id, []).append(proposal.changes[0].fields["keys"])
    for number, entry in enumerate(some):
        if model or not number % 200:
            work.progress("Weighing keys", number, len(some))
        advice = _advise(work, entry, usage, alone=len(some) == 1)
        if model and entry.id in changeable:
            advice.add = dict.fromkeys(_synonyms(work, entry, usage), "the model suggests it") | advice.add
        for keys in refused.get(entry.id, ()):
            advice.add = {key: why for key, why in advice.add.items() if key not in keys}
            advice.drop = {key: why for key, why in advice.drop.items() if key in keys}
        _pass_on(work, entry, advice, usage, changeable=entry.id in changeable)


def _advise(work: Pass, entry: Entry, usage: _Usage, *, alone: bool) -> _Advice:
    settings, advice, count = work.settings.keys, _Advice(), len(usage.messages)
    advice.add = {
        form: f"the chats use it in {len(usage.of(form))} messages" for form in _forms(entry, usage)
    }
    played = count >= settings.fewest_messages
    # Most of a book waits for the story to reach it, which is no fault of its keys.
    reached = alone or bool(advice.add) or any(map(usage.of, names_of(entry)))
    for key in filter(is_plain, entry.keys):
        rivals, share = usage.rivals(key, entry), len(usage.of(key)) / max(count, 1)
        named = [each for each in rivals if name_key(each.title) == name_key(key)]
        if is_everyday(key, usage.language) and not entry.rules.case_sensitive:
            fault = "it is an everyday word"
        elif played and share >= settings.always:
            fault = f"it always fires, in {share:.0%} of {count} messages"
        elif named or len(rivals) >= _MOST_SHARING:
            fault = f"it collides with {_listed(named or rivals)}"
        else:
            advice.notes += [f"“{key}” collides with {_listed(rivals)}."] if rivals else []
            advice.notes += (
                [f"“{key}” never fired in {count} messages."] if played and reached and not share else []
            )
            continue
        # Its own name is the one key that an entry can't do without, and secondary keys narrow any.
        if (
            name_key(key) in (*name_key(entry.title).split(), name_key(entry.title))
            or entry.rules.secondary_keys
        ):
            advice.notes.append(f"“{key}” is kept, though {fault}.")
        else:
            advice.drop[key] = fault
    return advice


def _forms(entry: Entry, usage: _Usage) -> Iterator[str]:
    """Ways that the chats name it where none of its keys fires."""
    caught = set[int]().union(*map(usage.of, (*entry.keys, *entry.aliases)))
    forms = [entry.title.strip()] if is_plain(entry.title) else []
    for part in _parts(entry):
        proper = usage.spellings[part] > usage.spellings[part.lower()]
        forms += [part] if proper and usage.part_owners[fold(part)] == 1 else []
    for name in (*names_of(entry), *forms[1:]):
        forms += usage.by_stem.get(usage.analyser.stem(fold(name)), []) if _WORD.fullmatch(name) else []
    for form in forms:
        usable = not (usage.rivals(form, entry) or is_everyday(form, usage.language))
        if usable and len(usage.of(form) - caught) >= _FEWEST_USES:
            caught |= usage.of(form)
            yield form


def _parts(entry: Entry) -> list[str]:
    words = _WORD.findall(entry.title)
    return [word for word in words if word[0].isupper()] if len(words) > 1 else []


def _synonyms(work: Pass, entry: Entry, usage: _Usage) -> list[str]:
    question = f"Title: {entry.label}\nIts keys: {', '.join(entry.keys)}\n\n{opening(entry.content, 1000)}"
    offered = work.asker("keys").ask(
        "keys",
        question,
        "keys",
        lambda answer: names_in(answer["keys"]) if isinstance(answer["keys"], list) else None,
    )
    held = {fold(name) for name in (*entry.keys, *entry.aliases)}
    always = max(work.settings.keys.always * len(usage.messages), work.settings.keys.fewest_messages)
    return [
        key
        for key in {fold(each): each for each in offered or ()}.values()
        if fold(key) not in held
        and re.fullmatch(r"\w[\w '’.-]*\w", key)
        and not (is_everyday(key, usage.language) or usage.rivals(key, entry) or len(usage.of(key)) >= always)
    ][:_MOST_SYNONYMS]


def _pass_on(work: Pass, entry: Entry, advice: _Advice, usage: _Usage, *, changeable: bool) -> None:
    keys = [*(key for key in entry.keys if key not in advice.drop), *advice.add]
    if entry.keys and not keys and is_plain(entry.title):
        advice.add[entry.title.strip()] = "it would have no key left"
        keys = list(advice.add)
    said = [f"Drop “{key}”: {why}." for key, why in advice.drop.items()]
    said += [f"Add “{key}”: {why}." for key, why in advice.add.items()]
    reason = " ".join([*said, *advice.notes])
    if said and keys and changeable:
        shown = sorted(set[int]().union(*map(usage.of, (*advice.add, *advice.drop))))[-3:]
        work.propose(
            Proposal(
                kind="keys",
                title=entry.label,
                reason=reason,
                urgency="medium" if advice.drop else "low",
                entry_id=entry.id,
                changes=[revision_of(entry, {"keys": keys})],
                passage=" ".join(
                    mentions((usage.messages[each] for each in shown), (*advice.add, *advice.drop))
                ),
                source="keys",
            )
        )
    elif reason:
        work.remarks.append(Finding(kind="keys", title=entry.label, reason=reason))


def _listed(some: Sequence[Entry]) -> str:
    return listed((entry.label for entry in some), 3)
