"""The job that reads all that a chat's memory lacks, a stretch at a time."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from lorestone.authoring import rollup, scribe, story_lines
from lorestone.authoring.passes import Pass
from lorestone.authoring.scribe import RecapAnswer
from lorestone.authoring.story_lines import StoryLine
from lorestone.chronicle import backlog, reading, tracking
from lorestone.chronicle.borrowing import ClientModel, ClientModels
from lorestone.chronicle.facts import Fact, Subjects
from lorestone.chronicle.reading import Claim, Reading
from lorestone.chronicle.support import Stretch
from lorestone.connections.asking import asker_for
from lorestone.core.change import Change
from lorestone.core.connection import Prompt, Usage
from lorestone.core.errors import ForbiddenError, LorestoneError, UnavailableError
from lorestone.core.job import Progress
from lorestone.core.settings.memory import Write
from lorestone.core.text import counted, listed
from lorestone.core.tokens import estimate_tokens, opening
from lorestone.core.trace import ToolUse, Written
from lorestone.core.tracker import is_empty
from lorestone.llm import prompts
from lorestone.llm.answers import without_thinking
from lorestone.lore import categories
from lorestone.memory import recaps, trackers
from lorestone.memory.digest import digest
from lorestone.runtime import Runtime
from lorestone.store import traces
from lorestone.tools.commit import book_for, commit
from lorestone.tools.definition import ToolContext

JOB = "memory"
# A useless answer is paid for, so this many replies pass before the next try.
_RESTING_REPLIES = 3
# After this many useless answers, a stretch's own sentences are its recap, so that it holds up no other.
_MOST_MISSES = 3
# The known facts and the trackers of a question.
_TOKENS_BESIDE = 300
_MOST_ON_A_CARD = 12
_UNTITLED = {"scribe_arc": "Earlier scenes", "scribe_story": "The story so far"}
_RECAP_TOKENS, _DIGEST_TOKENS = 220, 140


@dataclass(slots=True)
class Tally:
    """What came of the model's answers."""

    usable: int = 0
    kept: list[Fact] = field(default_factory=list)
    refused: list[Claim] = field(default_factory=list)


class Misses(Counter[str | None]):
    """Useless answers, by the first turn of their stretch."""


class Rests(Counter[str | None]):
    """By chat, the replies that must yet pass before memory tries again."""


class Chronicler:
    def __init__(self, work: Pass, tally: Tally | None = None) -> None:
        self.work, self.tally = work, tally or Tally()
        self._asker = asker_for(work.runtime, "memory", work.view.campaign_id)
        self._use = ToolUse(tool=JOB, caller=JOB)
        self._has_answered = False

    def catch_up(self) -> None:
        """What it wrote, or why it stopped, goes on the card of the chat's latest reply."""
        work, refused = self.work, len(self.tally.refused)
        try:
            runs = backlog.stretches(work.runtime, work.view, self._room())
            followed = self._trackers(from_long_ago=sum(map(len, runs)) > 3 * work.settings.memory.every)
            for number, run in enumerate(runs):
                work.progress("Remembering the story", number, len(runs))
                if not work.settings.memory.enabled:
                    break
                self._remember(run, followed)
                self._use.arguments = {"messages": f"{runs[0][0].position} to {run[-1].position}"}
                rollup.roll_up(replace(work, progress=lambda *_: None), self._condense)
        except LorestoneError as error:
            self._use.failed = True
            work.warnings.append(f"Memory is behind, and will catch up after a later reply. {error}")
            raise
        finally:
            self._report(self.tally.refused[refused:])

    def _remember(self, run: Sequence[StoryLine], followed: set[str]) -> None:
        runtime, view, stretch = self.work.runtime, self.work.view, Stretch(run)
        known = Subjects(runtime, view, stretch)
        kept = [each for each in trackers.every(runtime, view) if each.id in followed]
        shown = [each.text for each in known.known]
        found = self._read(reading.question(run, shown, kept, self._asker.own.prompt), stretch)
        facts = [(claim, known.checked(claim)) for claim in found.facts if claim.text or claim.quote]
        self.tally.kept += (fact for _, fact in facts if fact)
        self.tally.refused += (claim for claim, fact in facts if fact is None)
        # The recap goes last, since it marks the stretch as read. The rest can be written twice.
        # Entries are read again: a call is long enough for a person to edit one.
        for title, change in Subjects(runtime, view, stretch).changes([fact for _, fact in facts if fact]):
            self._write("revise" if change.entry_id else "record", title, change, run)
        for tracker in trackers.every(runtime, view):
            if tracker.id in followed and (tracked := tracking.change_of(tracker, found.fields, stretch)):
                self._write("track", tracker.label, tracked, run)
        self._save_recap(found, stretch)

    def _read(self, prompt: Prompt, stretch: Stretch) -> Reading:
        """A model that has answered well is asked again at once. Any other may be out of order."""
        misses, first = self.work.runtime.state(Misses), stretch.lines[0]
        while True:
            if found := self._usable(prompt, stretch):
                misses.pop(first.turn_id, None)
                return found
            misses[first.turn_id] += 1
            places = f"messages {first.position} to {stretch.lines[-1].position}"
            if misses[first.turn_id] >= _MOST_MISSES:
                del misses[first.turn_id]
                self.work.warnings.append(f"The model couldn't recap {places}, so memory quotes from them.")
                return Reading(digest([(each.speaker, each.text) for each in stretch.lines], _DIGEST_TOKENS))
            if not self._has_answered:
                self.work.runtime.state(Rests)[self.work.view.chat_id] = _RESTING_REPLIES
                raise UnavailableError(f"The model's notes on {places} were of no use.")

    def _usable(self, prompt: Prompt, stretch: Stretch) -> Reading | None:
        found = reading.read(self._ask(prompt))
        recap = stretch.supported_part(found.recap) if found else ""
        if not (found and recap):
            return None
        self.tally.usable += 1
        self._has_answered = True
        return found._replace(recap=recap, title=found.title if stretch.supported_part(found.title) else "")

    @property
    def _client(self) -> ClientModel | None:
        lent = self.work.runtime.state(ClientModels).get(self.work.view.campaign_id)
        return lent if self._asker.connection().borrow else None

    def _room(self) -> int:
        """The tokens of story that one call takes."""
        most = self.work.settings.scribe.chunk_tokens
        if (client := self._client) is None:
            return self._asker.at_most(most, _TOKENS_BESIDE)
        return min(most, client.context // 2 or most)

    def _ask(self, prompt: Prompt) -> str:
        if (client := self._client) is None:
            reply = self._asker.ask(prompt)
            return "" if reply.cut_off else reply.text
        text = client.ask(prompt, self.work.settings.memory.timeout)
        self._asker.count(
            Usage(calls=1, input_tokens=estimate_tokens(prompt.text), output_tokens=estimate_tokens(text))
        )
        return without_thinking(text)

    def _condense(self, name: str, parts: Sequence[str], words: int) -> RecapAnswer:
        """Where the model fails, the recaps' own sentences serve."""
        share = self._room() // len(parts)
        parts = [opening(each, share) for each in parts]
        prompt = Prompt(
            instructions=prompts.instructions(name, "", {"words": words}),
            question="\n\n".join(parts),
            form=reading.form_of({"title": "", "recap": ""}, 0, words),
        )
        stretch, tokens = Stretch([StoryLine(each) for each in parts]), int(1.5 * words)
        found = self._usable(prompt, stretch) or Reading("")
        recap = stretch.completed(found.recap, tokens) or digest([("", each) for each in parts], tokens)
        return RecapAnswer(found.title or _UNTITLED[name], recap, [], "moderate")

    def _save_recap(self, found: Reading, stretch: Stretch) -> None:
        work, run = self.work, stretch.lines
        scene = {name: [each for each in values if stretch.has(each)] for name, values in found.scene.items()}
        title = found.title or f"Messages {run[0].position} to {run[-1].position}"
        text = stretch.completed(opening(found.recap, _RECAP_TOKENS), _DIGEST_TOKENS)
        mark = {"chat_id": work.view.chat_id, "first": run[0].position, "last": run[-1].position}
        extras = {recaps.SCENE: {name: values for name, values in scene.items() if values}}
        recap = scribe.new_recap(
            work, RecapAnswer(title, text, scene.get("present", []), "moderate"), mark, extras=extras
        )
        if entry := scribe.save(work, [recap], run[-1].turn_id, scribe.passage_of(run)):
            self._use.written.append(Written(entry_id=entry.id, title=entry.label, version=entry.version))
        story_lines.bookmark(work.runtime, work.view, scribe.FEATURE, run[-1])

    def _write(self, kind: Write, title: str, change: Change, run: Sequence[StoryLine]) -> None:
        work = self.work
        context = ToolContext(
            work.runtime, work.view, work.settings, JOB, run[-1].turn_id, scribe.passage_of(run)
        )
        context.uses.append(self._use)
        if change.entry_id is None:
            category = categories.default_category(work.runtime.nodes(book_for(context).id), "memories")
            change = change.model_copy(update={"category": category})
        with suppress(ForbiddenError):
            commit(context, kind, title, [change], "")

    def _trackers(self, *, from_long_ago: bool) -> set[str]:
        """Not where another model keeps them. Values that were set since are newer than an old stretch."""
        work = self.work
        if work.settings.tools.track_lore and (work.settings.keeper.enabled or work.settings.tools.enabled):
            return set()
        typed = (each for each in work.changeable(trackers.every(work.runtime, work.view)) if each.fields)
        return {each.id for each in typed if is_empty(each) or not from_long_ago}

    def _report(self, refused: Sequence[Claim]) -> None:
        work, use = self.work, self._use
        said = [f"Read messages {use.arguments['messages']}."] if use.arguments else []
        if refused:
            doubted = listed(f"“{each.text or each.quote}”" for each in refused)
            said.append(
                f"Left out {counted(len(refused), 'fact')} that the story doesn't bear out: {doubted}."
            )
        use.written = use.written[-_MOST_ON_A_CARD:]
        use.result = " ".join([*said, *work.warnings])
        if use.result and (reply := backlog.latest_reply(work.runtime, work.view)):
            with work.runtime.database.write() as connection:
                traces.add_tool_uses(
                    connection, work.view.campaign_id, [use], turn_id=reply, warnings=work.warnings
                )


def register(runtime: Runtime) -> None:
    def run(payload: dict[str, Any], progress: Progress) -> dict[str, Any]:
        work = Pass(
            runtime,
            story_lines.view_of(runtime, payload["campaign"], payload["chat"]),
            progress,
            unasked=True,
        )
        Chronicler(work).catch_up()
        return work.report("Memory is up to date.").model_dump(mode="json")

    runtime.jobs.register(JOB, run, lane=JOB)
