"""Keeping a campaign's vectors and stored words made. A fault here costs recall its meaning, no more."""

import logging
import threading
from bisect import bisect
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection

from lorestone.core.change import FeedEvent
from lorestone.core.entry import Entry
from lorestone.core.errors import LorestoneError, StorageError, UnavailableError
from lorestone.core.job import Progress, no_progress
from lorestone.core.settings.recall import ENGLISH, MULTILINGUAL, EmbedderSettings
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index.cache import Indexes, showing
from lorestone.index.embedders import Embedder, load_embedder
from lorestone.index.embedders.embedder import ModelCache
from lorestone.index.index import Index
from lorestone.index.keys import NATURAL, KeyIndex, fold
from lorestone.index.languages import mostly_english
from lorestone.index.lexicon import FEWEST_STORED, MAKER, lexicon_of
from lorestone.index.passages import Text, digest, text_of
from lorestone.index.traits import Traits
from lorestone.index.vectors import VectorIndex
from lorestone.runtime import Runtime
from lorestone.store import entries, jobs, lexicons, vectors

# Reading this share of the entries afresh costs about as much as loading the rest.
_MOST_BEHIND = 0.1

_JOB, _TASK = "vectors", "Embedding entries"
_BATCH = 64
# More missing vectors than this are left to the background, where there is one.
_MOST_ON_THE_WAY = 48
# In characters: the same, and the most that is embedded between two reports of progress.
_LONGEST_ON_THE_WAY = 40_000
_PATIENCE_SECONDS = 4
# The language is told from this many entries, or from a chat's latest messages if they are this long.
_SAMPLE, _TELLING_LENGTH = 60, 400
_log = logging.getLogger(__name__)


class _Embedders(ModelCache[Embedder]):
    """By their settings."""


class _Languages:
    def __init__(self) -> None:
        # By campaign: how many entries it had when they were last looked at, and whether they were English.
        self.of_lore: dict[str, tuple[int, bool]] = {}
        self.played_in_another: set[str] = set()


def choice(runtime: Runtime, campaign_id: str) -> EmbedderSettings:
    """The codex's settings, with `auto` as the model that suits this campaign's language."""
    settings = runtime.settings().embedder
    if settings.model not in ("auto", "multilingual"):
        return settings
    languages = runtime.derived(_Languages)

    def is_english(connection: Connection) -> bool:
        size = entries.count(connection, campaign_id)
        seen, english = languages.of_lore.get(campaign_id, (0, True))
        if size <= _SAMPLE or not seen / 1.1 < size < seen * 1.1:
            sample = entries.sample(connection, campaign_id, _SAMPLE)
            english = mostly_english(fold(each.content[:1000]) for each in sample)
            languages.of_lore[campaign_id] = size, english
        return english

    english = (
        settings.model == "auto"
        and campaign_id not in languages.played_in_another
        and runtime.cached(("is english", campaign_id), is_english)
    )
    return settings.model_copy(update={"model": ENGLISH if english else MULTILINGUAL})


def note_language(runtime: Runtime, campaign_id: str, latest: Sequence[str]) -> None:
    """English lore may be played in another language, and a campaign may have no lore at all."""
    played = runtime.derived(_Languages).played_in_another
    if campaign_id in played or sum(map(len, latest)) < _TELLING_LENGTH:
        return
    # The latest alone spares most turns the look at all.
    if not any(mostly_english(fold(each[:300]) for each in some) for some in (latest[:1], latest)):
        played.add(campaign_id)


def embedder(runtime: Runtime, campaign_id: str, progress: Progress = no_progress) -> Embedder | None:
    """The campaign's, or `None` if it is switched off. Raises `UnavailableError`."""
    if (settings := choice(runtime, campaign_id)).model == "none":
        return None
    return runtime.state(_Embedders).load(settings, lambda: load_embedder(settings, progress))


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


def make_vectors(runtime: Runtime, campaign_id: str, progress: Progress = no_progress) -> list[str]:
    """Returns when the campaign's entries can be recalled by meaning, with any warnings."""
    with runtime.database.read() as connection:
        every = entries.visible(connection, View(campaign_id))
    # As of a chapter, an entry with dated sections is another text.
    earlier = runtime.derived(Indexes).as_of_chapters(campaign_id)
    told = [entry for index in earlier for entry in list(index.entries) if entry]
    warnings = embed_entries(runtime, campaign_id, every + told, progress)
    # The index reads them all again, and a large book can't afford two copies.
    size, every = len(every), []
    keep_lexicon(runtime, campaign_id, size)
    return warnings


def _make_in_sight(runtime: Runtime, campaign_id: str, progress: Progress) -> list[str]:
    """`make_vectors` as a job. Other processes then answer by words meanwhile, and can cancel it."""
    warnings: list[str] = []
    if runtime.jobs.running or runtime.settings().embedder.model == "none":
        return make_vectors(runtime, campaign_id, progress)
    runtime.jobs.register(
        _JOB, lambda given, step: warnings.extend(make_vectors(runtime, given["campaign"], step))
    )
    job = runtime.jobs.submit(_JOB, {"campaign": campaign_id})
    try:
        runtime.jobs.finish(job, progress)
    except UnavailableError as error:
        warnings.append(_going_on_by_words(error))
    return warnings


def _are_being_made(runtime: Runtime, campaign_id: str) -> bool:
    """By a process that is still there."""
    abandoned = runtime.read(jobs.next_free, [_JOB])
    return any(
        (job.kind, job.state, job.payload) == (_JOB, "running", {"campaign": campaign_id})
        and job != abandoned
        for job in runtime.jobs.recent()
    )


def make_ready(runtime: Runtime, campaign_id: str, progress: Progress, texts: Sequence[str] = ()) -> None:
    """`make_vectors` for a command that goes on to recall, and meets any fault there."""
    with suppress(UnavailableError):
        if model := _load_and_warm(runtime, campaign_id, progress):
            for text in texts:
                model.message(text)
        with showing(runtime, View(campaign_id, None, "writer")) as index:
            lacking, size = bool(model and stored_vectors(index, model).missing), len(index)
        if lacking and not _are_being_made(runtime, campaign_id):
            make_vectors(runtime, campaign_id, progress)
        else:
            keep_lexicon(runtime, campaign_id, size)


def embed_entries(
    runtime: Runtime, campaign_id: str, some: Sequence[Entry], progress: Progress = no_progress
) -> list[str]:
    try:
        model = embedder(runtime, campaign_id, progress) if some else None
        if model is None:
            return []
        by_digest = {digest(entry): entry for entry in some}
        with runtime.database.read() as connection:
            missing = vectors.missing(connection, model.name, by_digest)
        waiting = [name for name in by_digest if name in missing]
        start = 0
        while batch := waiting[start : start + _BATCH]:
            progress(_TASK, start, len(waiting))
            lengths = list(accumulate(len(by_digest[name].content) for name in batch))
            batch = batch[: bisect(lengths, _LONGEST_ON_THE_WAY) + 1]
            start += len(batch)
            made = model.texts([text_of(by_digest[name]) for name in batch])
            with runtime.database.write() as connection:
                vectors.save(connection, model.name, dict(zip(batch, made, strict=True)))
        if waiting:
            progress(_TASK, len(waiting), len(waiting))
    except UnavailableError as error:
        return [give_up(runtime, campaign_id, error)]
    return []


def vectors_of(runtime: Runtime, model: Embedder, some: Sequence[Entry]) -> list[vectors.Pieces]:
    """From the codex where it has them. The rest are made, and not stored."""
    by_digest = {digest(entry): entry for entry in some}
    with runtime.database.read() as connection:
        found = dict(vectors.load(connection, model.name, by_digest))
    if missing := [name for name in by_digest if name not in found]:
        found.update(zip(missing, model.texts([text_of(by_digest[name]) for name in missing]), strict=True))
    return [found[digest(entry)] for entry in some]


def follow(runtime: Runtime, written: FeedEvent) -> None:
    """After an edit: a server embeds in the background, and a program before it goes on."""
    if not runtime.jobs.running:
        # The edit is stored, and recall makes a vector that it finds missing.
        with suppress(LorestoneError):
            embed_entries(runtime, written.campaign_id, [each.entry for each in written.entries])
    elif runtime.settings().embedder.model != "none":
        request_vectors(runtime, written.campaign_id)


def follow_books(runtime: Runtime, written: FeedEvent) -> None:
    """As `follow`, for all that the campaign lacks."""
    if runtime.jobs.running and not written.is_awaited:
        request_vectors(runtime, written.campaign_id)
    else:
        # A small write is done before anyone could ask.
        make = _make_in_sight if written.is_large else make_vectors
        written.warnings.extend(make(runtime, written.campaign_id, written.progress))


def request_vectors(runtime: Runtime, campaign_id: str) -> None:
    """Queue `make_vectors`, and return at once."""
    runtime.jobs.submit(_JOB, {"campaign": campaign_id})


def start_background(runtime: Runtime) -> None:
    """From now on the embedder loads, and vectors are made, off the path of any request."""

    def run(payload: dict[str, Any], progress: Progress) -> None:
        if (campaign_id := payload["campaign"]) == runtime.campaign().id:
            _warm_index(runtime, campaign_id)
        try:
            embedder(runtime, campaign_id, progress)
        except UnavailableError as error:
            raise UnavailableError(_going_on_by_words(error)) from None
        for warning in make_vectors(runtime, campaign_id, progress):
            _log.warning("%s", warning)

    runtime.jobs.register(_JOB, run)
    if runtime.settings().embedder.model != "none" and runtime.campaigns():
        with suppress(UnavailableError):
            _load_aside(runtime, choice(runtime, runtime.campaign().id), 0)
    for campaign in runtime.campaigns():
        request_vectors(runtime, campaign.id)
    runtime.jobs.start()


def ready_embedder(runtime: Runtime, campaign_id: str, texts: Sequence[str], trace: Trace) -> Embedder | None:
    """The embedder, with these texts embedded; or `None`, with the reason in the trace."""
    if (settings := choice(runtime, campaign_id)).model == "none":
        trace.warn("Recall goes by words alone: embedder.model is none.")
        return None
    try:
        if runtime.jobs.running:
            model = _load_aside(runtime, settings, _PATIENCE_SECONDS)
        elif (model := runtime.state(_Embedders).loaded(settings)) is None:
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
        trace.warn(give_up(runtime, campaign_id, error))
        return None
    return model


def give_up(runtime: Runtime, campaign_id: str, error: UnavailableError) -> str:
    """The embedder has failed: spare the next recalls the wait. Gives the warning."""
    runtime.state(_Embedders).fail(choice(runtime, campaign_id), error)
    return _going_on_by_words(error)


def make_missing(
    runtime: Runtime,
    held: VectorIndex[Any],
    text: Callable[[int], Text],
    embed: Callable[[Sequence[Text]], list[vectors.Pieces]],
) -> bool:
    """In memory, since recall stores nothing. Gives `False` where it leaves them to the background."""
    # An endpoint is given minutes for a batch, which no reply should wait for.
    too_slow = len(held.missing) > _MOST_ON_THE_WAY or runtime.settings().embedder.url
    if held.missing and runtime.jobs.running and too_slow:
        return False
    if names := list(held.missing):
        held.fill(zip(names, embed([text(held.missing[name][0]) for name in names]), strict=True))
    return True


def ready_vectors(runtime: Runtime, index: Index, model: Embedder, trace: Trace) -> VectorIndex[Entry]:
    held = stored_vectors(index, model)
    # One chapter is as much work as a hundred ordinary entries.
    lengths = (len(index[slots[0]].content) for slots in held.missing.values())
    is_long = any(total > _LONGEST_ON_THE_WAY for total in accumulate(lengths))
    is_left = is_long and (runtime.jobs.running or _are_being_made(runtime, index.campaign_id))
    if is_left or not make_missing(runtime, held, lambda slot: text_of(index[slot]), model.texts):
        if runtime.jobs.running:
            _request_aside(runtime, index.campaign_id)
        trace.warn(f"{len(held.missing)} entries have no vector yet, and are found by their words alone.")
    return held


def stored_vectors(index: Index, model: Embedder) -> VectorIndex[Entry]:
    key = VectorIndex, model.name
    index.drop_parts(VectorIndex, but=key)
    held = index.part(key, lambda: VectorIndex[Entry](model.name, model.calibration, digest))
    held.load_stored(index.database, index.change)
    return held


def _load_and_warm(runtime: Runtime, campaign_id: str, progress: Progress = no_progress) -> Embedder | None:
    """The index is then built while the caller embeds its messages, which leaves the interpreter free."""
    model = embedder(runtime, campaign_id, progress)
    threading.Thread(target=_warm_index, args=(runtime, campaign_id), daemon=True).start()
    return model


def _warm_index(runtime: Runtime, campaign_id: str) -> None:
    """Build what a campaign's first recall would otherwise wait for. That recall meets any fault itself."""
    with suppress(LorestoneError), showing(runtime, View(campaign_id, None, "writer")) as index:
        index.part(Traits, Traits)
        index.usable()
        # An automaton is built when it is first asked.
        index.part(NATURAL, lambda: KeyIndex(NATURAL)).read("")
        list(lexicon_of(index).names.find(""))
        if model := runtime.state(_Embedders).loaded(choice(runtime, campaign_id)):
            stored_vectors(index, model)


def _load_aside(runtime: Runtime, settings: EmbedderSettings, patience: float) -> Embedder | None:
    def report(task: str, done: int, total: int) -> None:
        if done % 10 == 1:
            _log.warning("%s: %d of %d", task, done, total)

    return runtime.state(_Embedders).load_aside(settings, lambda: load_embedder(settings, report), patience)


def _request_aside(runtime: Runtime, campaign_id: str) -> None:
    """Ask from a thread of its own, since a reply must not wait for the write lock."""

    def ask() -> None:
        with suppress(LorestoneError):
            request_vectors(runtime, campaign_id)

    if not any(thread.name == f"lorestone-ask-{campaign_id}" for thread in threading.enumerate()):
        threading.Thread(target=ask, name=f"lorestone-ask-{campaign_id}", daemon=True).start()


def _going_on_by_words(error: UnavailableError) -> str:
    return f"Recall goes by words alone, without the embedder: {error}."
