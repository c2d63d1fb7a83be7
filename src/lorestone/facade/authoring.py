"""The facade of the work that helps a campaign's world to grow."""

import os

from lorestone.authoring import jobs, story_lines
from lorestone.core.authoring import WorkReport
from lorestone.core.entry import Entry
from lorestone.core.job import Progress, no_progress
from lorestone.core.view import View
from lorestone.formats.source import Source
from lorestone.lore import chapters
from lorestone.memory import recaps, story_so_far
from lorestone.runtime import Runtime


class Authoring:
    """Get it from `Campaign.authoring`. All but recaps goes to the inbox.

    Each piece of work is a job. With `wait=False` it is left for a server, and the report has its id.
    With no `chat_id`, the chat is the latest.
    """

    def __init__(self, runtime: Runtime, view: View) -> None:
        self._runtime = runtime
        self._view = view
        self._campaign_id = view.campaign_id

    def scribe(
        self,
        focus: str = "",
        *,
        chat_id: str | None = None,
        wait: bool = True,
        progress: Progress = no_progress,
    ) -> WorkReport:
        """Recap all of a chat that has no recap yet; with a focus, its latest messages in any case."""
        return self._run("scribe", self._chat(chat_id) | {"focus": focus.strip()}, wait, progress)

    def recaps(self, chat_id: str | None = None) -> list[Entry]:
        """Of one chat, or with none of all, in the story's order."""
        found = story_lines.view_of(self._runtime, self._campaign_id, chat_id).chat_id if chat_id else None
        seen = {each.id: each for each in recaps.timeline(self._runtime, self._view).recaps}
        every = recaps.history(self._runtime, self._campaign_id, found)
        return [seen[each.id] for each in every if each.id in seen] if self._view.as_of else every

    def story_so_far(self, chat_id: str | None = None) -> str:
        """What the writer is told of a chat's past, within `scribe.budget`."""
        view = story_lines.view_of(self._runtime, self._campaign_id, chat_id)
        view = chapters.no_later_than(self._runtime, view, self._view.chapter)
        return story_so_far.in_full(self._runtime, view, self._runtime.settings(self._campaign_id))

    def suggest(
        self, *, chat_id: str | None = None, wait: bool = True, progress: Progress = no_progress
    ) -> WorkReport:
        """Propose entries for what the latest messages have and the lore lacks."""
        return self._run("suggestions", self._chat(chat_id), wait, progress)

    def ingest(
        self, path: str | os.PathLike[str], *, wait: bool = True, progress: Progress = no_progress
    ) -> WorkReport:
        """Propose entries and recaps from a chat log, or chapter by chapter from a manuscript."""
        return self._run("ingest", self._file(path), wait, progress)

    def optimise_keys(
        self,
        entry: str | None = None,
        *,
        book: str | None = None,
        model: bool = False,
        wait: bool = True,
        progress: Progress = no_progress,
    ) -> WorkReport:
        """For one entry, one book or all. `model` also asks for synonyms: one call an entry."""
        return self._run("keys", {"entry": entry, "book": book, "model": model}, wait, progress)

    def summarise(
        self,
        entry: str | None = None,
        *,
        book: str | None = None,
        wait: bool = True,
        progress: Progress = no_progress,
    ) -> WorkReport:
        """Propose a summary for each entry that lacks one."""
        return self._run("summaries", {"entry": entry, "book": book}, wait, progress)

    def review(
        self, book: str | None = None, *, wait: bool = True, progress: Progress = no_progress
    ) -> WorkReport:
        """Look for contradictions, duplicates, gaps, and entries that the story has outdated."""
        return self._run("review", {"book": book}, wait, progress)

    def check(
        self,
        path: str | os.PathLike[str],
        *,
        as_of: str | int = "",
        wait: bool = True,
        progress: Progress = no_progress,
    ) -> WorkReport:
        """Quote the passages of a text that contradict the lore, or the chapters before them.

        `as_of` picks one chapter of a manuscript, or says which chapter a file is.
        """
        return self._run("check", self._file(path) | {"as_of": str(as_of)}, wait, progress)

    def _chat(self, chat_id: str | None) -> jobs.Payload:
        return jobs.about_chat(story_lines.view_of(self._runtime, self._campaign_id, chat_id))

    def _file(self, path: str | os.PathLike[str]) -> jobs.Payload:
        return jobs.about_file(self._runtime, self._campaign_id, Source.open(path))

    def _run(self, kind: str, about: jobs.Payload, wait: bool, progress: Progress) -> WorkReport:
        return jobs.carry_out(self._runtime, kind, jobs.about_world(self._view) | about, wait, progress)
