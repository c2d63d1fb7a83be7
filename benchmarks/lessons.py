"""What the weights are fitted on: cases of the five sets, and some that are made from them.

Scenes of `off_topic.txt` and `short_lines.txt`, and other worlds' questions, teach "none of them". Those of
`allusions.toml` teach allusions, and `plays/` what a player does not mean. Small excerpts of the books
and the chats teach what a book of a few entries and a young chat look like.
"""

import json
import random
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benchmarks import roleplays
from lorestone.chats.messages import story_in
from lorestone.core.chat import Message, Past, Scene
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.facade.campaign import Campaign
from lorestone.formats.chatlog import read_messages
from lorestone.index.passages import cues
from lorestone.recall.holding import holding
from lorestone.recall.matching import Matching
from lorestone.recall.signals import Signals

_HERE = Path(__file__).parent
OFF_TOPIC = (_HERE / "off_topic.txt").read_text("utf-8").splitlines()
SHORT_LINES = (_HERE / "short_lines.txt").read_text("utf-8").splitlines()
_ALLUSIONS = tomllib.loads((_HERE / "allusions.toml").read_text("utf-8"))
WINDOW = 20


@dataclass
class Lesson:
    kind: str
    world: str
    campaign: str
    messages: list
    # The ids of the right entries, or the right sentences in their pieces. With neither, nothing is right.
    gold: set = field(default_factory=set)
    evidence: list = field(default_factory=list)
    # The chat ahead of the messages, where it is the past that is asked.
    past: list = field(default_factory=list)
    # The ids of entries that are neither right nor wrong.
    aside: set = field(default_factory=set)


@dataclass
class Example:
    """A lesson's signals by name, with a value for each entry or passage."""

    kind: str
    world: str
    columns: dict
    # How many texts there were to choose among.
    texts: int
    # Each row's group, or -1. Any row of a group is right, and each group has its share of the case.
    groups: np.ndarray
    worth: np.ndarray
    # Whether each row is of an entry that stands alone.
    alone: np.ndarray


def read_sets(runtime, sets, books):
    sample, lessons = roleplays.campaign_of(runtime, books, "sample"), []
    for name, allusions in _ALLUSIONS.items():
        campaign = roleplays.campaign_of(runtime, books, name)
        lessons += [
            Lesson("allusion", name, campaign.name, _said(text), _titled(campaign, [title]))
            for title, text in allusions["means"]
        ]
        lessons += [Lesson("ordinary", name, campaign.name, _said(text)) for text in allusions["ordinary"]]
    for kind in ("table", "diary", "allusion", "notes"):
        ids = {}
        for book in sorted((sets / kind / "books").glob("*.json")):
            campaign = Campaign(runtime, runtime.campaign(book.stem, create=True))
            campaign.import_file(book)
            ids |= {(book.stem, int(entry.source_id)): entry.id for entry in campaign.entries()}
        for case in _cases(sets / kind):
            world = case["world"]
            messages = story_in(case["messages"]).messages if "messages" in case else _said(case["question"])
            gold = {ids[world, uid] for uid in case.get("gold", ())}
            lessons.append(Lesson(kind, world, world, messages, gold, case.get("evidence", [])))
    chats = {path.stem: read_messages(path) for path in (sets / "history" / "chats").glob("*.jsonl")}
    lessons += [
        Lesson(
            "history",
            world := case["world"],
            sample.name,
            _said(case["question"]),
            set(),
            case["evidence"],
            chats[world],
        )
        for case in _cases(sets / "history")
    ]
    lessons += [
        Lesson("table talk", each.world, each.campaign, each.messages, aside=each.gold)
        for each in lessons
        if each.kind == "table"
    ]
    lessons += _plays(runtime, books)
    dice = random.Random(0)
    lessons += [*_excerpts(runtime, lessons, dice), *_young_chats(lessons, dice)]
    return [*lessons, *_off_topic(lessons, dice), *_small_talk(chats, sample.name, dice)]


def _titled(campaign, titles):
    return {entry.id for entry in campaign.entries() if entry.label in titles}


def _cases(folder):
    return map(json.loads, (folder / "cases.jsonl").read_text("utf-8").splitlines())


def _said(text):
    return [Message("user", text)]


def _plays(runtime, books):
    for turn in roleplays.turns():
        campaign = roleplays.campaign_of(runtime, books, turn.book)
        aside = _titled(campaign, turn.needed + turn.fine)
        yield Lesson("play talk", turn.book, campaign.name, turn.messages, aside=aside)


def _excerpts(runtime, lessons, dice):
    for number, lesson in enumerate([each for each in lessons if each.kind == "allusion"][::3]):
        whole = Campaign(runtime, runtime.campaign(lesson.campaign))
        entries = [each for each in whole.entries() if each.content and not each.rules.constant]
        others = dice.sample(
            [each for each in entries if each.id not in lesson.gold],
            min(dice.choice([2, 4, 12]), len(entries) - 2),
        )
        excerpt = Campaign(runtime, runtime.campaign(f"excerpt {number}", create=True))
        kept = [each for each in entries if each.id in lesson.gold or each in others]
        copies = excerpt.entries() or [
            excerpt.record(each.title, each.content, keys=each.keys) for each in kept
        ]
        gold = {copy.id for each, copy in zip(kept, copies, strict=True) if each.id in lesson.gold}
        yield Lesson("excerpt", lesson.world, excerpt.name, lesson.messages, gold)


def _young_chats(lessons, dice):
    for lesson in [each for each in lessons if each.kind == "history"]:
        piece = dice.choice(lesson.evidence)
        at = next((n for n, each in enumerate(lesson.past) if max(piece, key=len) in each.content), None)
        if at is not None:
            length = dice.choice([6, 15, 40, 80])
            start = max(at - dice.randrange(length), 0)
            past = lesson.past[start : start + length + WINDOW]
            yield Lesson("young chat", lesson.world, lesson.campaign, lesson.messages, set(), [piece], past)


def _off_topic(lessons, dice):
    by_kind = defaultdict(list)
    for lesson in lessons:
        by_kind[lesson.kind].append(lesson)
    prose = [cue for each in by_kind["history"][::5] for cue in cues(dice.choice(each.past).content)]
    for kind, count in {
        "table": 120,
        "allusion": 300,
        "excerpt": 200,
        "notes": 40,
        "history": 120,
        "young chat": 160,
        "diary": 60,
    }.items():
        for number in range(count):
            lesson = dice.choice(by_kind[kind])
            # Friends talk of everyday things, so only a line that says nothing is off their topic.
            everyday = lesson.world.startswith(("talk", "real")) and kind != "young chat"
            lines = (
                SHORT_LINES
                if everyday or number % 3 == 0
                else OFF_TOPIC
                if lesson.past or lesson.evidence or number % 3 == 1
                else prose
            )
            yield Lesson(
                "off-topic", lesson.world, lesson.campaign, _said(dice.choice(lines)), past=lesson.past
            )


def _small_talk(chats, campaign, dice):
    """Most of what friends say next needs nothing of their past, however like it it sounds."""
    for world in sorted(name for name in chats if not name.startswith("tale")):
        for length in sorted(dice.sample(range(WINDOW + 10, len(chats[world])), 70)):
            said = _said(dice.choice(cues(chats[world][length].content)))
            yield Lesson("small talk", world, campaign, said, past=chats[world][:length])


def examples_of(runtime, lessons):
    """By the way to matter, with meaning and by words alone."""
    examples = defaultdict(list)
    for lesson in lessons:
        campaign_id = runtime.campaign(lesson.campaign).id
        lines = [*lesson.past, *lesson.messages]
        gone = max(len(lesson.past) - WINDOW, 0)
        scene = Scene(lesson.messages, past=Past(lesson.world, lines, gone))

        def learn(context, lesson=lesson):
            for suffix, seen in (("", context), (", by words", _by_words(context))):
                way, example = _about(lesson, seen) if lesson.kind == "table" else _meant(lesson, seen)
                if len(example.groups) and (len(example.worth) or not (lesson.gold or lesson.evidence)):
                    examples[way + suffix].append(example)

        if gone or not lesson.past:
            view, settings = View(campaign_id, None, "writer"), runtime.settings(campaign_id)
            holding(runtime, view, scene, settings, Trace(mode="auto"), learn)
    examples["meant, with no kinship"] = [
        replace(each, columns={name: each.columns[name] for name in each.columns if name != "kindred_words"})
        for each in examples["meant"]
    ]
    return examples


def _by_words(context):
    return replace(
        context, embedder=None, vectors=None, past=context.past and replace(context.past, vectors=None)
    )


def _about(lesson, context):
    entries = context.index.entries
    among = np.array([not entry.rules.constant for entry in entries])
    columns = {
        name: np.broadcast_to(column, len(among))[among] for name, column in Signals(context).about().items()
    }
    right = np.array([entry.id in lesson.gold for entry in entries])[among]
    groups, count = np.where(right, np.cumsum(right) - 1, -1), np.count_nonzero(right)
    return "about", Example(
        lesson.kind, lesson.world, columns, len(right), groups, np.ones(count) / max(count, 1), right * 0
    )


def _meant(lesson, context):
    if context.past:
        among = np.arange(context.past.size) < context.scene.past.gone
        matching = Matching(context.past, lesson.messages[-1].content, among, context.embedder)
    else:
        signals = Signals(context)
        signals.usable[[slot for slot, entry in enumerate(context.index.entries) if entry.rules.constant]] = (
            False
        )
        signals.usable[[context.index.slots[each] for each in lesson.aside]] = False
        if lesson.gold or lesson.aside:
            # Of an allusion's two entries, the other is named a message earlier.
            signals.usable[
                [*signals.named_in(0), *(slot for each in signals.mentioned[1:2] for slot in each.by_slot)]
            ] = False
        matching = signals.matching(0)
    # For long messages too, so that every lesson has the same signals.
    matching.kinship = context.embedder and context.embedder.kinship
    read = matching.read()
    if not len(read):
        return "meant", Example(lesson.kind, lesson.world, {}, 0, *np.zeros((3, 0)))
    if lesson.evidence:
        shares = np.array([_share_of_evidence(read.text(at), lesson.evidence) for at in range(len(read))])
        groups, worth = np.where(shares > 0, np.cumsum(shares > 0) - 1, -1), shares[shares > 0]
    else:
        right = np.array([not context.past and context.index[slot].id in lesson.gold for slot in read.slots])
        groups, worth = (
            np.where(right, np.cumsum(right) - 1, -1)[read.owners],
            np.ones(np.count_nonzero(right)),
        )
    # Of several cues, the whole message.
    shape = len(matching.match), len(read)
    columns = {
        name: np.broadcast_to(column, shape)[-1].astype(np.float32)
        for name, column in matching.columns(read).items()
    }
    texts = int(np.count_nonzero(matching.among))
    return "meant", Example(
        lesson.kind,
        lesson.world,
        columns,
        texts,
        groups,
        worth / max(worth.sum(), 1e-9),
        read.stand_alone,
    )


def _share_of_evidence(text, evidence):
    """A short sentence, such as "Thanks!", stands in many messages, and says nothing of this one."""
    return sum(
        sum(len(each) for each in piece if each in text and (len(each) > 25 or len(piece) == 1))
        / sum(map(len, piece))
        for piece in evidence
    )
