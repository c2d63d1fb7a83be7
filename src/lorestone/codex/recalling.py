"""Recall and search, for every surface."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, cast, get_args

from lorestone.codex import editing, embedding
from lorestone.codex.runtime import Runtime
from lorestone.index.embedders import Embedder
from lorestone.index.embedders.network import Network
from lorestone.index.embedders.shelf import Shelf
from lorestone.index.index import Index
from lorestone.model.errors import InvalidError, UnavailableError
from lorestone.model.markup import Speakers
from lorestone.model.progress import Progress, no_progress
from lorestone.model.results import Hit, Recall
from lorestone.model.scene import Generation, Message, Scene, card_texts, speakers_of
from lorestone.model.settings import Settings
from lorestone.model.trace import Trace, Verdict
from lorestone.model.view import View
from lorestone.recall import pipeline
from lorestone.recall.context import Context, Meaning
from lorestone.recall.explain import verdict_on
from lorestone.recall.search import REREAD, find, reranked
from lorestone.recall.signals import texts_to_embed
from lorestone.store import books, campaigns

_RERANKERS: Shelf[Network] = Shelf()


def recall(
    runtime: Runtime, view: View, scene: Scene, settings: Settings, *, ceiling: int | None = None
) -> Recall:
    """Stores nothing. `ceiling` bounds all lore in tokens, constants too."""
    trace = Trace(mode=settings.recall.mode)
    model = None
    if settings.recall.mode != "keywords":
        # Before the index is held, so that a slow embedder keeps no other chat waiting.
        with trace.timing("embedding"):
            model = embedding.ready_embedder(runtime, view.campaign_id, texts_to_embed(scene.messages), trace)
    with runtime.index(view.campaign_id).showing(view) as index:
        try:
            meaning = _meaning(runtime, index, model, trace)
            return pipeline.run(Context(index, scene, settings, trace, meaning, ceiling))
        except UnavailableError as error:
            embedding.give_up(runtime, error, trace)
            return pipeline.run(Context(index, scene, settings, trace, None, ceiling))


def recall_for(
    runtime: Runtime,
    campaign_id: str,
    scene: Scene,
    *,
    mode: str | None = None,
    limit: int | None = None,
    budget: int | None = None,
) -> Recall:
    """Recall outside any stored chat, as the writer sees the campaign."""
    given = {"recall.mode": mode, "recall.limit": limit, "recall.budget": budget}
    settings = runtime.settings(campaign_id).overlaid(
        {key: each for key, each in given.items() if each is not None}
    )
    if scene.character:
        cards = runtime.cached(
            ("cards", campaign_id), lambda connection: campaigns.cards(connection, campaign_id)
        )
        scene = replace(scene, card=card_texts(cards.get(scene.character, {})))
    return recall(runtime, View(campaign_id, None, "writer", scene.character), scene, settings)


def search(
    runtime: Runtime,
    view: View,
    query: str,
    settings: Settings,
    *,
    limit: int = 10,
    trace: Trace | None = None,
    progress: Progress = no_progress,
) -> list[Hit]:
    """Best first. A `trace` gets the warnings."""
    if not isinstance(query, str):
        raise InvalidError(f"A query is text, not {type(query).__name__}.")
    settings = settings.overlaid({"recall.mode": "auto", "recall.limit": limit})
    if not query.strip():
        return []
    trace = trace or Trace(mode="auto")
    scene = Scene([Message("user", query)])
    model = embedding.ready_embedder(runtime, view.campaign_id, texts_to_embed(scene.messages), trace)
    with runtime.index(view.campaign_id).showing(view) as index:
        try:
            meaning = _meaning(runtime, index, model, trace)
        except UnavailableError as error:
            embedding.give_up(runtime, error, trace)
            meaning = None
        limit = settings.recall.limit
        wanted = max(limit, REREAD) if limit and settings.search.rerank else limit
        hits = find(Context(index, scene, settings, trace, meaning), wanted)
    if settings.search.rerank and hits:
        try:
            name = settings.search.reranker
            hits = reranked(hits, query, _RERANKERS.load(name, lambda: Network(name, progress)))
        except UnavailableError as error:
            trace.warn(f"The search goes on without the cross-encoder: {error}.")
    return hits[: limit or None]


def why(runtime: Runtime, view: View, trace: Trace, id_or_title: str) -> Verdict:
    """Why any entry went in or stayed out of the recall that left this trace."""
    entry = editing.find(runtime, View(view.campaign_id, view.turn_id), id_or_title)
    with runtime.database.read() as connection:
        book = books.get(connection, entry.book_id)
    return verdict_on(entry, book, View(view.campaign_id, view.turn_id, "writer", view.character), trace)


def read_messages(messages: Iterable[Mapping[str, Any] | Message]) -> list[Message]:
    """The story among chat messages."""
    return list(read_scene(messages).messages)


def read_scene(
    messages: Iterable[Mapping[str, Any] | Message],
    *,
    character: str | None = None,
    user: str | None = None,
    generation: str = "normal",
) -> Scene:
    """The user's and the assistant's messages are story. System messages are what the prompt already has."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InvalidError(
            'Messages are a list, such as [{"role": "user", "content": "We pay the ferryman."}].'
        )
    story, prompt = [], []
    for number, message in enumerate(messages, 1):
        if isinstance(message, Message):
            story.append(message)
            continue
        role, text = _role_and_text(message, number)
        if role != "user" and role != "assistant":
            prompt.append(text)
        elif text or not message.get("tool_calls"):
            story.append(Message(role, text, str(message.get("name") or "")))
    if generation not in get_args(Generation):
        raise InvalidError(
            f"There is no generation type {generation!r}. Use {', '.join(get_args(Generation))}."
        )
    speakers = speakers_of(story, Speakers(user or "", character or ""))
    return Scene(
        story, speakers.character, speakers.user, cast(Generation, generation), prompt="\n".join(prompt)
    )


def _role_and_text(message: Mapping[str, Any], number: int) -> tuple[Any, str]:
    try:
        role, content = message["role"], message.get("content")
    except (KeyError, TypeError):
        raise InvalidError(f"Message {number} needs a role and a content, and is {message!r:.60}.") from None
    if role not in ("user", "assistant", "system", "developer", "tool", "function"):
        raise InvalidError(f"Message {number} has the role {role!r}. Use user, assistant or system.")
    if isinstance(content, str):
        return role, content
    if content is None and ("content" in message or "tool_calls" in message):
        return role, ""
    if isinstance(content, list) and all(isinstance(part, Mapping) for part in content):
        return role, "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))
    raise InvalidError(f"The content of message {number} must be text, or a list of parts.")


def _meaning(runtime: Runtime, index: Index, model: Embedder | None, trace: Trace) -> Meaning | None:
    if model is None:
        return None
    with trace.timing("vectors"):
        return Meaning(model, embedding.ready_vectors(runtime, index, model, trace))
