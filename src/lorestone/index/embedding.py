"""Keeping a campaign's vectors and stored words made. A fault here costs recall its meaning, no more."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lorestone.core.change import Written
from lorestone.core.chat import Message, Scene
from lorestone.core.entry import Entry
from lorestone.core.errors import LorestoneError, StorageError, UnavailableError
from lorestone.core.job import Progress, no_progress
from lorestone.core.settings.recall import EmbedderSettings
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.index.embedders import Embedder, load_embedder
from lorestone.index.embedders.embedder import ModelCache
from lorestone.index.index import Index
from lorestone.index.keys import fold
from lorestone.index.languages import mostly_english
from lorestone.index.lexicon import FEWEST_STORED, MAKER, lexicon_of
from lorestone.index.passages import digest
from lorestone.index.vectors import VectorIndex
from lorestone.recall.context import Context, Meaning
from lorestone.recall.signals import texts_to_embed
from lorestone.runtime import Runtime
from lorestone.store import entries, lexicons, vectors

# Reading this share of the entries afresh costs about as much as loading the rest.
_MOST_BEHIND = 0.1

_JOB, _TASK = "vectors", "Embedding entries"
_BATCH = 64
# More missing vectors than this are left to the background, where there is one.
_MOST_ON_THE_WAY = 48
_PATIENCE_SECONDS = 4
_EMBEDDERS: ModelCache[Embedder] = ModelCache()
_log = logging.getLogger(__name__)


def keep_lexicon(runtime: Runtime, campaign_id: str, size: int) -> None:
    """For a campaign of `size` entries, if the stored one has fallen behind."""
    if size < FEWEST_STORED:
        return
    with runtime.database.read() as connection:
        if lexicons.behind_by(connection, campaign_id, MAKER, size) <= size * _MOST_BEHIND:
            return
    with showing(runtime, View(campaign_id, None, "writer")) as index:
        data, change = lexicon_of(index).as_bytes(), index.change
    # A codex that can't be written only opens more slowly.
    with suppress(StorageError), runtime.database.write() as connection:
        lexicons.save(connection, campaign_id, MAKER, size, change, data)


def embedder(settings: EmbedderSettings, progress: Progress = no_progress) -> Embedder | None:
    """The configured embedder, or `None` if it is switched off. Raises `UnavailableError`."""
    if settings.model == "none":
        return None
    return _EMBEDDERS.load(settings, lambda: load_embedder(settings, progress))


def fetch_model(runtime: Runtime, progress: Progress = no_progress) -> str | None:
    """Have the embedder ready. Gives a warning if it can't be."""
    try:
        embedder(runtime.settings().embedder, progress)
    except UnavailableError as error:
        return _going_on_by_words(error)
    return None


def make_vectors(runtime: Runtime, campaign_id: str, progress: Progress = no_progress) -> list[str]:
    """Returns when the campaign's entries can be recalled by meaning, with any warnings."""
    with runtime.database.read() as connection:
        every = entries.visible(connection, View(campaign_id))
    warnings = embed_entries(runtime, every, progress)
    keep_lexicon(runtime, campaign_id, len(every))
    return warnings


def make_ready(
    runtime: Runtime, campaign_id: str, progress: Progress, messages: Sequence[Message] = ()
) -> None:
    """`make_vectors` for a command that goes on to recall, and meets any fault there."""
    with suppress(UnavailableError):
        if model := _load_and_warm(runtime, campaign_id, progress):
            for text in texts_to_embed(messages):
                model.message(text)
        with showing(runtime, View(campaign_id, None, "writer")) as index:
            lacking, size = bool(model and _stored_vectors(index, model).missing), len(index)
        if lacking:
            make_vectors(runtime, campaign_id, progress)
        else:
            keep_lexicon(runtime, campaign_id, size)


def embed_entries(runtime: Runtime, some: Sequence[Entry], progress: Progress = no_progress) -> list[str]:
    settings = runtime.settings().embedder
    try:
        model = embedder(settings, progress) if some else None
        if model is None:
            return []
        by_digest = {digest(entry): entry for entry in some}
        with runtime.database.read() as connection:
            missing = vectors.missing(connection, model.name, by_digest)
        waiting = [name for name in by_digest if name in missing]
        for start in range(0, len(waiting), _BATCH):
            progress(_TASK, start, len(waiting))
            batch = waiting[start : start + _BATCH]
            made = model.entries([by_digest[name] for name in batch])
            with runtime.database.write() as connection:
                vectors.save(connection, model.name, dict(zip(batch, made, strict=True)))
        if waiting:
            progress(_TASK, len(waiting), len(waiting))
    except UnavailableError as error:
        _EMBEDDERS.fail(settings, error)
        return [_going_on_by_words(error)]
    return language_advice(settings, [by_digest[name] for name in waiting])


def vectors_of(runtime: Runtime, model: Embedder, some: Sequence[Entry]) -> list[vectors.Pieces]:
    """From the codex where it has them. The rest are made, and not stored."""
    by_digest = {digest(entry): entry for entry in some}
    with runtime.database.read() as connection:
        found = dict(vectors.load(connection, model.name, by_digest))
    if missing := [name for name in by_digest if name not in found]:
        found.update(zip(missing, model.entries([by_digest[name] for name in missing]), strict=True))
    return [found[digest(entry)] for entry in some]


def follow(runtime: Runtime, campaign_id: str, written: Sequence[Written]) -> None:
    """After an edit: a server embeds in the background, and a program before it goes on."""
    if not runtime.jobs.running:
        # The edit is stored, and recall makes a vector that it finds missing.
        with suppress(LorestoneError):
            embed_entries(runtime, [each.entry for each in written])
    elif runtime.settings().embedder.model != "none":
        request_vectors(runtime, campaign_id)


def request_vectors(runtime: Runtime, campaign_id: str) -> None:
    """Queue `make_vectors`, and return at once."""
    runtime.jobs.submit(_JOB, {"campaign": campaign_id})


def start_background(runtime: Runtime) -> None:
    """From now on the embedder loads, and vectors are made, off the path of any request."""

    def run(payload: dict[str, Any], progress: Progress) -> None:
        if payload["campaign"] == runtime.campaign().id:
            _warm_index(runtime, payload["campaign"])
        if failure := fetch_model(runtime, progress):
            raise UnavailableError(failure)
        for warning in make_vectors(runtime, payload["campaign"], progress):
            _log.warning("%s", warning)

    runtime.jobs.register(_JOB, run)
    if (settings := runtime.settings().embedder).model != "none":
        with suppress(UnavailableError):
            _load_aside(settings, 0)
    for campaign in runtime.campaigns():
        request_vectors(runtime, campaign.id)
    runtime.jobs.start()


def ready_embedder(runtime: Runtime, campaign_id: str, texts: Sequence[str], trace: Trace) -> Embedder | None:
    """The embedder, with these texts embedded; or `None`, with the reason in the trace."""
    settings = runtime.settings().embedder
    if settings.model == "none":
        trace.warn("Recall goes by words alone: embedder.model is none.")
        return None
    try:
        if runtime.jobs.running:
            model = _load_aside(settings, _PATIENCE_SECONDS)
        elif (model := _EMBEDDERS.loaded(settings)) is None:
            model = _load_and_warm(runtime, campaign_id)
    except UnavailableError as error:
        trace.warn(_going_on_by_words(error))
        return None
    if model is None:
        trace.warn("Recall goes by words alone: the embedder is still loading.")
        return None
    try:
        for text in texts:
            model.message(text)
    except UnavailableError as error:
        give_up(runtime, error, trace)
        return None
    return model


def _load_and_warm(runtime: Runtime, campaign_id: str, progress: Progress = no_progress) -> Embedder | None:
    """The index is then built while the caller embeds its messages, which leaves the interpreter free."""
    model = embedder(runtime.settings().embedder, progress)
    threading.Thread(target=_warm_index, args=(runtime, campaign_id), daemon=True).start()
    return model


def _warm_index(runtime: Runtime, campaign_id: str) -> None:
    """Build what a campaign's first recall would otherwise wait for. That recall meets any fault itself."""
    with (
        suppress(LorestoneError),
        showing(runtime, View(campaign_id, None, "writer")) as index,
    ):
        Context(index, Scene([]), runtime.settings(campaign_id), Trace(mode="auto")).build_parts()
        if model := _EMBEDDERS.loaded(runtime.settings().embedder):
            _stored_vectors(index, model)


def give_up(runtime: Runtime, error: UnavailableError, trace: Trace) -> None:
    """The embedder has failed under a recall: spare the next ones the wait."""
    _EMBEDDERS.fail(runtime.settings().embedder, error)
    trace.warn(_going_on_by_words(error))


def ready_meaning(runtime: Runtime, index: Index, model: Embedder | None, trace: Trace) -> Meaning | None:
    with trace.timing("vectors"):
        return Meaning(model, _ready_vectors(runtime, index, model, trace)) if model else None


def _ready_vectors(runtime: Runtime, index: Index, model: Embedder, trace: Trace) -> VectorIndex:
    """The index's vectors. Any made here stay in memory: recall stores nothing."""
    held = _stored_vectors(index, model)
    # An endpoint is given minutes for a batch of entries, which no reply should wait for.
    if (
        runtime.jobs.running
        and held.missing
        and (len(held.missing) > _MOST_ON_THE_WAY or runtime.settings().embedder.url)
    ):
        _request_aside(runtime, index.campaign_id)
        trace.warn(f"{len(held.missing)} entries have no vector yet, and are found by their words alone.")
    elif held.missing:
        names = list(held.missing)
        held.fill(zip(names, model.entries([index[held.missing[name][0]] for name in names]), strict=True))
    return held


def _stored_vectors(index: Index, model: Embedder) -> VectorIndex:
    key = VectorIndex, model.name
    index.drop_parts(VectorIndex, but=key)
    held = index.part(key, lambda: VectorIndex(model.name))
    held.load_stored(index.database, index.change)
    return held


def _load_aside(settings: EmbedderSettings, patience: float) -> Embedder | None:
    def report(task: str, done: int, total: int) -> None:
        if done % 10 == 1:
            _log.warning("%s: %d of %d", task, done, total)

    return _EMBEDDERS.load_aside(settings, lambda: load_embedder(settings, report), patience)


def _request_aside(runtime: Runtime, campaign_id: str) -> None:
    """Ask from a thread of its own, since a reply must not wait for the write lock."""

    def ask() -> None:
        with suppress(LorestoneError):
            request_vectors(runtime, campaign_id)

    if not any(thread.name == f"lorestone-ask-{campaign_id}" for thread in threading.enumerate()):
        threading.Thread(target=ask, name=f"lorestone-ask-{campaign_id}", daemon=True).start()


def _going_on_by_words(error: UnavailableError) -> str:
    return f"Recall goes by words alone, without the embedder: {error}."


def language_advice(settings: EmbedderSettings, new: Sequence[Entry]) -> list[str]:
    sample = [fold(entry.content[:1000]) for entry in new[:: max(1, len(new) // 100)]]
    if settings.model != EmbedderSettings().model or settings.url or mostly_english(sample):
        return []
    return [
        "Much of this lore isn't in English, which is all that the default embedder knows. "
        "For better recall by meaning: lorestone config embedder.model multilingual"
    ]
