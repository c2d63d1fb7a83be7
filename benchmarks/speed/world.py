"""A seeded world: a lorebook of any size, and chats about it. The prose has grammar, and no sense."""

import json
import random
import re
import tomllib
from functools import cache
from itertools import accumulate
from pathlib import Path

SOURCES = [Path(__file__), Path(__file__).with_name("words.toml")]
_TEXT = tomllib.loads(SOURCES[1].read_text("utf-8"))
_WORDS = {kind: _TEXT[kind].split() for kind in ("noun", "verb", "adjective")}
# Compounds such as "saltgate" make the vocabulary's long tail.
_WORDS["rare"] = [first + second for first in _WORDS["noun"][:200] for second in _WORDS["noun"][:200]]
random.Random(0).shuffle(_WORDS["rare"])
_ZIPF = {
    kind: list(accumulate(1 / (rank + 3) for rank in range(len(words)))) for kind, words in _WORDS.items()
}
_SLOT = re.compile(r"\{(\w+)\}")
_ONSETS = "b br c d dr f g h j k l m n p r s st t th v w z".split()  # noqa: SIM905
_ENDINGS = "n r l s th ra na wen dor mir ric wick ford ley mont gard".split()  # noqa: SIM905
_PLACES = ("Keep", "Harbour", "Vale", "Order", "Company", "Pact", "Blade", "Abbey", "Crossing", "Rebellion")
_CONSTANTS = (3, 17, 60)
_SCENE_LENGTH = 12


@cache
def names_of(number):
    """An entry's keys, the title first. People share given names, as they do in a real book."""
    dice = random.Random(f"name {number}")
    own = _coined(dice, dice.choice((1, 2, 2)) if number < 300 else dice.choice((2, 2, 2, 3)))
    title = f"{_coined(dice, 1)} {own}" if dice.random() < 0.5 else f"{own} {dice.choice(_PLACES)}"
    return (title, own) if dice.random() < 0.7 else (title,)


def entry(number):
    """The same in every book that is large enough to have it. Most mention a few others."""
    dice = random.Random(f"entry {number}")
    length = min(max(int(dice.lognormvariate(4.2, 0.6)), 15), 600)
    others = [
        _famous(dice, number + 1) if dice.random() < 0.5 else max(number + dice.randint(-20, 20), 0)
        for _ in range(round(length / 50 * dice.uniform(0, 2)))
    ]
    title, *_ = keys = names_of(number)
    return {
        "uid": number,
        "comment": title,
        "key": list(keys),
        "keysecondary": [],
        "content": prose(dice, length, [title, *(dice.choice(names_of(other)) for other in others)]),
        "constant": number in _CONSTANTS,
        "order": dice.choice((100, 100, 100, 50, 200)),
        "position": dice.choice((0, 0, 0, 1, 1, 4)),
        "depth": 4,
    }


def book(size):
    return {"entries": {str(number): entry(number) for number in range(size)}}


def write_book(size, path):
    path.write_text(json.dumps(book(size)), "utf-8")


def chat(size, length, seed=""):
    """Messages of 100 words, the assistant's first. Each names up to three of a slowly changing cast."""
    dice = random.Random(f"chat {size} {seed}")
    cast, messages = [_famous(dice, size) for _ in range(6)], []
    for number in range(length):
        if number % _SCENE_LENGTH == 0:
            cast = [*cast[3:], *(_famous(dice, size) for _ in range(3))]
        names = [dice.choice(names_of(each)) for each in dice.sample(cast, dice.choice((0, 1, 1, 2, 2, 3)))]
        words = prose(dice, 100, names).split()[:100]
        role = ("assistant", "user")[number % 2]
        messages.append({"role": role, "content": " ".join(words).rstrip(".,") + "."})
    return messages


def prose(dice, length, names=()):
    """At least `length` words, with each of the names in them."""
    sentences = [_filled(dice, dice.choice(_TEXT["mentions"]), name) for name in names]
    words = sum(sentence.count(" ") + 1 for sentence in sentences)
    while words < length:
        sentence = _filled(dice, dice.choice(_TEXT["sentences"]))
        sentences.insert(dice.randint(min(len(sentences), 1), len(sentences)), sentence)
        words += sentence.count(" ") + 1
    return " ".join(sentences)


def _filled(dice, template, name=""):
    def word(slot):
        return name if slot[1] == "name" else dice.choices(_WORDS[slot[1]], cum_weights=_ZIPF[slot[1]])[0]

    return _SLOT.sub(word, template)


def _coined(dice, syllables):
    stem = "".join(dice.choice(_ONSETS) + dice.choice("aaeeiou") for _ in range(syllables))
    return (stem + dice.choice(_ENDINGS)).title()


def _famous(dice, size):
    """An entry's number, with a chance that falls as one over its rank."""
    return int((size + 1) ** dice.random()) - 1
