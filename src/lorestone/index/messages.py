"""A chat's messages as a corpus. It follows the chat's path, and stores their vectors between replies."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np
from cachetools import LRUCache

from lorestone.core.chat import Line, Scene
from lorestone.core.errors import UnavailableError
from lorestone.core.trace import Trace
from lorestone.index import embedding
from lorestone.index.corpus import Corpus, Cut, Runs
from lorestone.index.embedders import Embedder
from lorestone.index.keys import fold
from lorestone.index.languages import latin_language
from lorestone.index.passages import Text, message_digest
from lorestone.index.vectors import VectorIndex
from lorestone.index.words import Analyser, WordIndex
from lorestone.runtime import Runtime
from lorestone.store import vectors

# Beyond this many messages in all, the longest idle chats are let go. A chat counts as at least so many.
_MESSAGES_HELD, _SMALLEST = 30_000, 200
_BATCH = 16
_SAMPLE = 40


class MessageIndex:
    """A slot is a place in the story."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.is_being_embedded = False
        # None for a message that tells nothing.
        self.texts: list[Text | None] = []
        self._lines: Sequence[Line] = ()
        self._vectors: VectorIndex[Text] | None = None
        self._start("english", 0)

    def follow(self, scene: Scene) -> None:
        lines = scene.past.lines
        same = _common_start(self._lines, lines)
        speakers = {
            "user": scene.user or "User",
            "assistant": scene.character or "Narrator",
            "system": "Narrator",
        }
        texts = [
            Text(told, speaker=line.name or speakers[line.role]) if (told := scene.past.told(line)) else None
            for line in lines[same:]
        ]
        before, self.texts = self.texts, self.texts[:same] + texts
        self._lines = lines
        changed = dict.fromkeys(range(len(lines), len(before))) | {
            slot: text for slot, text in enumerate(texts, same) if slot >= len(before) or text != before[slot]
        }
        if changed and self._vectors is not None:
            self._vectors.update(changed)
        # A chat that has just begun may not have shown its language yet.
        if len(before) < _SAMPLE or not same:
            sample = self.texts[:: len(self.texts) // _SAMPLE + 1]
            language = latin_language(fold(each.body[:500]) for each in sample if each)
            if language != self._analyser.language or not before:
                self._start(language, len(lines))
                changed = dict(enumerate(self.texts))
        if changed:
            self._words.update(changed)
            for slot in self._cuts.keys() & changed.keys():
                del self._cuts[slot]

    def vectors(self, runtime: Runtime, model: Embedder) -> VectorIndex[Text]:
        """With all that the codex has of them."""
        if self._vectors is None or self._vectors.model != model.name:
            self._vectors = VectorIndex(model.name, model.calibration, lambda text: message_digest(text.body))
            self._vectors.update(dict(enumerate(self.texts)) or {0: None})
        self._vectors.load_stored(runtime.database)
        return self._vectors

    def text(self, slot: int) -> Text:
        return self.texts[slot] or Text("")

    def corpus(self, held: VectorIndex[Text] | None) -> Corpus:
        size = len(self.texts)
        parts = self._analyser, self._words, held, Runs.of_one_story(size), self._cuts
        return Corpus(size, self.text, *parts, is_a_chat=True)

    def cut_some(self) -> bool:
        """Gives whether all are cut."""
        corpus, uncut = self.corpus(None), (slot for slot in range(len(self.texts)) if slot not in self._cuts)
        if len(self._cuts) < len(self.texts):
            for slot in islice(uncut, 8 * _BATCH):
                corpus.cut(slot)
        return len(self._cuts) >= len(self.texts)

    def _start(self, language: str, size: int) -> None:
        # Many chats are held at once, so only one that comes long keeps many of its words worked out.
        self._analyser = Analyser(language, max(5 * size, 500))
        self._words = WordIndex[Text](self._analyser, lambda text: f"{text.speaker} {text.body}")
        self._cuts: dict[int, Cut] = {}


class _Held:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.by_story = LRUCache[str, MessageIndex](
            _MESSAGES_HELD, lambda index: int(np.clip(len(index.texts), _SMALLEST, _MESSAGES_HELD))
        )


@contextmanager
def following(runtime: Runtime, scene: Scene) -> Iterator[MessageIndex]:
    """The index of the scene's story, held for this scene alone until the block ends."""
    held_now = runtime.derived(_Held)
    with held_now.lock:
        if scene.past.story not in held_now.by_story:
            held_now.by_story[scene.past.story] = MessageIndex()
        index = held_now.by_story[scene.past.story]
    with index.lock:
        index.follow(scene)
        with held_now.lock:
            held_now.by_story[scene.past.story] = index
        yield index


def ready(
    runtime: Runtime,
    index: MessageIndex,
    scene: Scene,
    model: Embedder | None,
    trace: Trace,
    campaign_id: str,
) -> Corpus:
    """With the vectors that can be had in time."""
    if model is None:
        return index.corpus(None)
    with trace.timing("vectors"):
        held, gone = index.vectors(runtime, model), scene.past.gone
        waiting = sum(slots[0] < gone for slots in held.missing.values())
        try:
            if not waiting or embedding.make_missing(runtime, held, index.text, model.past):
                return index.corpus(held)
        except UnavailableError as error:
            trace.warn(embedding.give_up(runtime, campaign_id, error))
            return index.corpus(None)
    trace.warn(f"{waiting} earlier messages have no vector yet, and are found by their words alone.")
    # The few that have one would win.
    return index.corpus(held if waiting < gone / 5 else None)


def work_ahead(runtime: Runtime, index: MessageIndex, model: Embedder) -> bool:
    """Cut some messages, and store a batch of the missing vectors. Gives whether more is left to do."""
    with index.lock:
        held, is_cut = index.vectors(runtime, model), index.cut_some()
        wanted = {name: index.text(slots[0]) for name, slots in islice(held.missing.items(), _BATCH)}
    if wanted:
        made = dict(zip(wanted, model.past(list(wanted.values())), strict=True))
        with runtime.database.write() as connection:
            vectors.save(connection, model.name, made, of_entries=False)
        with index.lock:
            held.fill(made.items())
    return bool(held.missing) or not is_cut


def _common_start(old: Sequence[Line], new: Sequence[Line]) -> int:
    """At most how many lines both start with. Whole stretches compare far quicker than single lines."""
    size, back = min(len(old), len(new)), 4
    while size and old[:size] != new[:size]:
        size, back = max(size - back, 0), back * 8
    return size
