"""A whole chat log or manuscript, or a chat's latest messages, as proposed entries and recaps."""

from collections.abc import Sequence

from lorestone.authoring import scribe, story_lines
from lorestone.authoring.passes import Pass, is_connected
from lorestone.authoring.story_lines import StoryLine
from lorestone.authoring.suggestions import Suggester
from lorestone.core.inbox import Proposal


def ingest(work: Pass, lines: Sequence[StoryLine], name: str = "") -> None:
    """`name` is the file's. Run again, it asks the model only what it has not yet answered."""
    suggester = Suggester(work, lines, f" in {name}" if name else "")
    if not is_connected(work.runtime):
        suggester.list_names(lines)
        work.warnings.append(
            "No model is connected, so only recurring names were proposed. With `lorestone connection add`, "
            "entries are drafted and recaps written."
        )
        return
    settings, earlier = work.settings.scribe, ""
    is_chat = any(line.speaker for line in lines)
    unit = "messages" if is_chat or not name else "paragraphs"
    runs = list(story_lines.chunks(lines, settings.chunk_tokens, settings.window if is_chat else 0))
    for number, run in enumerate(runs):
        work.progress(f"Reading {name or 'the chat'}", number, len(runs))
        suggester.draft(run)
        told = scribe.tell(work, run, earlier)
        span = f"{unit} {run[0].position + 1} to {run[-1].position + 1}"
        if told is None:
            work.warnings.append(f"There is no recap of {span}.")
            continue
        earlier = told.text
        mark = {"chat_id": work.view.chat_id or "", "first": run[0].position, "last": run[-1].position}
        work.propose(
            Proposal(
                kind="recap",
                title=told.title,
                reason=f"A recap of {span} of {name or 'the chat'}.",
                urgency="low",
                changes=[scribe.new_recap(work, told, mark)],
                passage=scribe.passage_of(run),
                folder=settings.folder,
                chat_id=work.view.chat_id,
                turn_id=run[-1].turn_id,
                source="ingest",
            )
        )
