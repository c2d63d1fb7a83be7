"""Recaps of scenes, each building on the last."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple, get_args

from lorestone.authoring import story_lines
from lorestone.authoring.passes import Pass, line_in, names_in, text_in
from lorestone.authoring.quotes import is_grounded, roots
from lorestone.authoring.story_lines import StoryLine
from lorestone.core.change import Change
from lorestone.core.entry import Entry, Recap
from lorestone.core.errors import UnavailableError
from lorestone.core.inbox import Proposal
from lorestone.core.tokens import opening
from lorestone.core.view import View
from lorestone.lore import categories, writes
from lorestone.memory import recaps
from lorestone.runtime import Runtime
from lorestone.store import chats
from lorestone.store.entries import Origin
from lorestone.vault import linked

FEATURE = "scribe"
_SIGNIFICANCES = get_args(Recap.model_fields["significance"].annotation)
_EARLIER_TOKENS = 600
_PASSAGE_TOKENS = 300
# A long chat in which the scribe is switched on late is caught up with a few calls after each reply.
_MOST_UNASKED = 5


class RecapAnswer(NamedTuple):
    """A model's recap."""

    title: str
    text: str
    characters: list[str]
    significance: str


def untold(runtime: Runtime, view: View, path: Sequence[StoryLine]) -> list[StoryLine]:
    """The end of a path that no recap covers. One that is held or deleted still covers its part."""
    told = recaps.telling(runtime, view)
    scenes = [each for each in told.scenes if each.id not in told.inherited]
    reached = max((last for each in scenes if (last := recaps.mark_of(each).last) is not None), default=-1)
    return [line for line in story_lines.unread(runtime, view, FEATURE, path) if line.position > reached]


def recap_chat(work: Pass, focus: str = "") -> None:
    """All that has no recap yet. With a focus, the latest messages whether or not they have one."""
    settings, path = work.settings.scribe, story_lines.path_of(work.runtime, work.view)
    work.target(settings.book)
    lines = untold(work.runtime, work.view, path)
    if work.unasked and len(lines) < settings.every:
        return
    focused = path[-settings.window :] if focus else []
    lines = [line for line in lines if not focused or line.position < focused[0].position]
    tokens = work.asker("scribe").at_most(settings.chunk_tokens, _EARLIER_TOKENS)
    runs = [(run, "") for run in story_lines.chunks(lines, tokens, settings.window)]
    runs += [(run, focus) for run in story_lines.chunks(focused, tokens)]
    before = recaps.telling(work.runtime, work.view).scenes[-1:]
    earlier = before[0].content if before else ""
    for number, (run, about) in enumerate(runs):
        work.progress("Writing recaps", number, len(runs))
        told = tell(work, run, earlier, about)
        if told is None:
            raise UnavailableError(
                f"The model gave no usable recap of messages {run[0].position} to {run[-1].position}, "
                "so those from there on have none. Try again, or give scribe.connection a stronger model."
            )
        work.progress("Writing recaps", number + 1, len(runs))
        mark = {"chat_id": work.view.chat_id, "first": run[0].position, "last": run[-1].position}
        save(work, [new_recap(work, told, mark)], run[-1].turn_id, passage_of(run))
        story_lines.bookmark(work.runtime, work.view, FEATURE, run[-1])
        earlier = told.text
        mid_message = number + 1 < len(runs) and runs[number + 1][0][0].position == run[-1].position
        if work.unasked and number + 1 >= _MOST_UNASKED and not mid_message:
            break


def tell(work: Pass, run: Sequence[StoryLine], earlier: str = "", focus: str = "") -> RecapAnswer | None:
    """The model reads the story and the last recap, and no lore, so it has no secret to let out."""
    story = story_lines.transcript(run)
    parts = [f"The recap before this one:\n{opening(earlier, _EARLIER_TOKENS)}"] if earlier else []
    parts += [f"The part to recap:\n{story}", *([f"Give most room to this: {focus}"] if focus else [])]
    return work.asker("scribe").ask(
        "scribe_scene", "\n\n".join(parts), "recap", lambda answer: read_told(answer, story)
    )


def read_told(answer: dict[str, Any], source: str) -> RecapAnswer | None:
    text, known = text_in(answer["recap"]), roots(source)
    if not is_grounded(text, source):
        return None
    significance = line_in(answer.get("significance")).lower()
    return RecapAnswer(
        line_in(answer.get("title"), 80) or line_in(opening(text, 12), 80),
        text,
        [name for name in names_in(answer.get("characters")) if roots(name) & known],
        significance if significance in _SIGNIFICANCES else "moderate",
    )


def new_recap(work: Pass, told: RecapAnswer, mark: dict[str, Any], **fields: Any) -> Change:
    settings = work.settings.scribe
    book = work.target(settings.book)
    # A folder of notes is read in the order of their names.
    title = f"{date.today()} {told.title}" if work.is_vault(book) else told.title
    recap = mark | {"characters": told.characters, "significance": told.significance}
    own = {"title": title, "content": told.text, "kind": "recap", "tags": [settings.tag], "recap": recap}
    return Change(book_id=book.id, fields=own | fields)


def passage_of(run: Sequence[StoryLine]) -> str:
    return opening(story_lines.transcript(run), _PASSAGE_TOKENS)


def save(work: Pass, changes: Sequence[Change], turn_id: str | None, passage: str = "") -> Entry | None:
    """The first change's entry, which belongs to that turn. `None` if it waits in the inbox."""
    folder, view = work.settings.scribe.folder, work.view
    if "summarize" in work.settings.memory.approve:
        work.propose(
            Proposal(
                kind="write",
                title=changes[0].fields["title"],
                reason="The scribe's recap waits for your yes.",
                changes=list(changes),
                passage=passage,
                folder=folder,
                chat_id=view.chat_id,
                turn_id=turn_id,
                source=FEATURE,
            )
        )
        return None
    origin = Origin("model", FEATURE, View(view.campaign_id, _owner(work, turn_id)))
    with writes.writing(work.runtime) as write:
        filed = [
            categories.placed(write.connection, each, folder, "Recaps of the story.") for each in changes
        ]
        written = write.apply(view, filed, origin)
    linked.pass_on(work.runtime, written[0])
    work.written.append(written[0].label)
    return written[0]


def _owner(work: Pass, turn_id: str | None) -> str | None:
    """A vault gets nothing of the newest reply's, and someone who asks for a recap wants its note now."""
    book = work.target(work.settings.scribe.book)
    is_written = work.settings.memory.scope != "playthrough" and work.is_vault(book)
    if work.unasked or turn_id != work.view.turn_id or not is_written:
        return turn_id
    newest = work.runtime.read(chats.leading_to, turn_id, 1)
    return next((each.parent_id for each in newest if each.role == "assistant"), turn_id)
