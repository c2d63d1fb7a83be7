"""`auto` in a running chat: against the embedder alone, across sizes, and after an edit."""

import random
from contextlib import ExitStack, contextmanager
from statistics import median

import lorestone
from benchmarks.speed import world
from benchmarks.speed.codices import default_embedder
from benchmarks.speed.figure import Figure, checked, milliseconds
from lorestone.core.job import no_progress
from lorestone.core.settings.recall import ENGLISH
from lorestone.index.embedders.hub import model_files
from lorestone.index.embedders.network import Network
from lorestone.index.passages import text_of

HISTORY = 200
_WARM_UP = 6


class RunningChat:
    """A chat of 200 messages and more, whose every message so far has been seen by a recall."""

    def __init__(self, campaign, size, seed):
        self.campaign = campaign
        # The embedder keeps what it has embedded, so no two chats of a run may share a message.
        self._messages = world.chat(size, HISTORY + 2000, seed)
        self._length = HISTORY
        for _ in range(_WARM_UP):
            self.advance(1)

    @property
    def newest(self):
        return self._messages[self._length - 1]["content"]

    def advance(self, count):
        """The milliseconds of one recall, with this many messages that it has never seen."""
        self._length += count
        return milliseconds(self._recall, self._messages[: self._length])

    def _recall(self, messages):
        self.result = checked(self.campaign.recall(messages))


@contextmanager
def running_chat(run, size, seed):
    with run.codices.copy(size) as path, lorestone.open(path) as codex:
        yield RunningChat(codex.campaign(), size, seed)


def auto(run):
    model = Network(*model_files(ENGLISH, no_progress))
    for size in run.sizes:
        ours, alone, turns = [], [], []
        with running_chat(run, size, "auto") as chat:
            for _ in range(run.rounds):
                chat.advance(1)
                ours.append(chat.advance(1))
                alone.append(milliseconds(model.run, chat.newest))
                turns.append(chat.advance(2))
        for what, times, embedded, target in (
            ("`auto`, one new message, against embedding it", ours, 1, {10_000: 2}.get(size)),
            ("`auto`, a new reply and message, against embedding both", turns, 2, None),
        ):
            spent, yardstick = median(times), embedded * median(alone)
            yield Figure(what, size, f"{spent:.1f} ms, {yardstick:.1f} ms", spent / yardstick, "×", target)


def scaling(run):
    if not {10_000, 100_000} <= set(run.sizes):
        return
    with ExitStack() as stack:
        chats = [stack.enter_context(running_chat(run, size, "scaling")) for size in (100_000, 10_000)]
        rounds = [[chat.advance(1) for chat in chats] for _ in range(2 * run.rounds)]
    large, small = map(median, zip(*rounds[1::2], strict=True))
    detail = f"{large:.1f} ms, {small:.1f} ms"
    yield Figure("`auto`, one new message, against 10,000 entries", 100_000, detail, large / small, "×", 3)


def edit(run):
    """`revise` embeds the entry itself, so the second figure charges the edit to the recall."""
    dice = random.Random(0)
    for size in run.sizes:
        after, both, usual = [], [], []
        with running_chat(run, size, "edit") as chat:
            for number in range(run.rounds):
                ordinary = chat.advance(1)
                # Entries of the scene, whose change can't go unnoticed. Every other edit adds a key.
                entry = dice.choice(chat.result.hits).entry
                change = {"content": world.prose(dice, len(entry.content.split()), [entry.title])}
                change |= {"keys": [*entry.keys, world.names_of(size + number)[0]]} if number % 2 else {}
                editing = milliseconds(chat.campaign.revise, entry.id, version=entry.version, **change)
                after.append(chat.advance(1))
                both.append(editing + after[-1])
                usual.append(
                    ordinary
                    + milliseconds(default_embedder().texts, [text_of(entry.model_copy(update=change))])
                )
                chat.advance(1)
        for what, times, target in (
            ("recall after an edit, against a recall plus embedding the entry", after, 2),
            ("the edit and that recall together, against the same", both, None),
        ):
            detail = f"{median(times):.1f} ms, {median(usual):.1f} ms"
            yield Figure(what, size, detail, median(times) / median(usual), "×", target)
