"""What a scene says for each entry, as arrays by slot. `fusion` weighs them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lorestone.index.arrays import Mask, Scores, best_first
from lorestone.model.scene import Message
from lorestone.recall.context import Context
from lorestone.recall.mentions import Mentioned, Mentions

HISTORY = 200
# Earlier messages whose words and meaning still count, and how much each counts against the next.
BACKGROUND = 6
_FADING = 0.7
_MOST_TERMS = 48
_MOST_LINKING = 12


@dataclass(slots=True)
class Signals:
    usable: Mask
    # Newest first.
    mentioned: list[Mentioned]
    columns: dict[str, Scores]


def story(messages: Sequence[Message]) -> list[Message]:
    """The messages that say something, newest first."""
    return [
        message
        for message in reversed(messages[-HISTORY:])
        if message.content and not message.content.isspace()
    ]


def texts_to_embed(messages: Sequence[Message]) -> list[str]:
    return [message.content for message in story(messages)[: BACKGROUND + 1]]


def gather(context: Context) -> Signals:
    messages, trace, size = story(context.scene.messages), context.trace, len(context.index)
    usable = context.index.usable()
    c = {}
    with trace.timing("mentions"):
        mentions = Mentions(context)
        mentioned = [mentions.of(message.content) for message in messages]
        slots = np.concatenate([each.slots for each in mentioned])
        sure = np.concatenate([each.sureness for each in mentioned]) * usable[slots]
        age = np.repeat(np.arange(len(mentioned)), [len(each.slots) for each in mentioned])
        told = np.array([m.role != "user" for m in messages])[age]
        for name, w in (
            ("m3", np.exp(-age / 3)),
            ("m10", np.exp(-age / 10)),
            ("m40", np.exp(-age / 40)),
            ("told", told * np.exp(-age / 10)),
            ("m0", age == 0),
        ):
            c[name] = np.bincount(slots, sure * w, size).astype(np.float32)
        c["sure"] = np.zeros(size, np.float32)
        np.maximum.at(c["sure"], slots, (sure * np.exp(-age / 40)).astype(np.float32))
    with trace.timing("links"):
        c["out"] = np.zeros(size, np.float32)
        q = Counter()
        for slot in best_first(c["m10"], _MOST_LINKING):
            e = context.index[slot]
            linked = mentions.of(e.content)
            w = min(1, c["m10"][slot])
            c["out"][linked.slots] += (
                (linked.slots != slot) * linked.sureness * w / np.sqrt(max(len(linked.slots), 1))
            )
            ts = context.lexicon.analyser.terms(e.label)
            for t in ts:
                q[t] += w / len(ts)
        c["in"] = context.lexicon.words.scores(q, size)
        c["fame"] = context.lexicon.names.fame(size)
    with trace.timing("words"):
        an, words = context.lexicon.analyser, context.lexicon.words
        last = dict.fromkeys(an.terms(messages[0].content), 1.0)
        c["w0"] = words.scores(last, size)
        c["wmass"] = np.full(size, words.rarity(np.fromiter(last, np.intp)).sum(), np.float32)
        q = Counter()
        for a, m in enumerate(messages[1 : BACKGROUND + 1]):
            for t in set(an.terms(m.content)):
                q[t] += _FADING**a
        c["w1"] = words.scores(q, size)
        c["w1mass"] = np.full(
            size, (words.rarity(np.fromiter(q, np.intp)) * np.array(list(q.values()))).sum(), np.float32
        )
    with trace.timing("meaning"):
        c["c0"] = c["c1"] = np.zeros(size, np.float32)
        if context.meaning:
            emb, vectors = context.meaning
            last = emb.message(messages[0].content)
            bg = sum(
                (
                    _FADING**a * emb.message(m.content).mean(0)
                    for a, m in enumerate(messages[1 : BACKGROUND + 1])
                ),
                np.zeros(emb.dimensions, np.float32),
            )
            near = vectors.nearness(
                np.vstack([last, bg / max(np.linalg.norm(bg), 1e-9)]).astype(np.float32), size
            )
            c["c0"], c["c1"] = near[:-1].max(0), near[-1]
    c["chars"] = context.traits.characters[:size]
    c["passage"] = context.passages.mask(size)
    return Signals(usable, mentioned, c)
