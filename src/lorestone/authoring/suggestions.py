"""People, places and things that a story has and the lore lacks: in a chat, or in a whole file."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from lorestone.authoring import chapters, names, related, scribe, story_lines
from lorestone.authoring.chapters import Chapter
from lorestone.authoring.passes import Pass, is_connected, line_in, names_in, objects_in, text_in
from lorestone.authoring.quotes import has_name, is_grounded, mentions, roots
from lorestone.authoring.story_lines import StoryLine
from lorestone.core.change import Change
from lorestone.core.dating import DRAWN, Drawn, as_section, is_a_chapter
from lorestone.core.inbox import Proposal
from lorestone.core.text import sentences
from lorestone.core.tokens import opening
from lorestone.core.view import View
from lorestone.inbox.likeness import name_key, named_apart
from lorestone.index.keys import fold, is_plain
from lorestone.store import entries

FEATURE = "suggestions"
# The entries that there are, and earlier drafts or an earlier recap.
_TOKENS_BESIDE = 600
_MOST_LISTED = 60
_MOST_NAMES = 200
_MOST_RECALLED_DRAFTS = 8
_WORTH_SAYING = 0.7


class Suggester:
    """It remembers its drafts, so that a later chapter adds to one and doesn't replace it."""

    def __init__(self, work: Pass, lines: Sequence[StoryLine], origin: str = "") -> None:
        self._work = work
        self._origin = origin
        self._book = work.target(work.settings.suggestions.book)
        # Hidden entries count, and the model is told of none. So do those in the bin, which were turned down.
        self._owner = View(work.view.campaign_id)
        with work.runtime.database.read() as connection:
            every = [
                each
                for bin in (False, True)
                for each in entries.visible(connection, self._owner, deleted=bin)
            ]
        self._known = names.KnownNames([each for each in every if not is_a_chapter(each)])
        self._speakers = names.KnownNames((), {line.speaker for line in lines})
        self._drafts: dict[str, dict[str, Any]] = {}
        # For each draft from a manuscript, what each chapter has told of it.
        self._told: dict[str, dict[str, str]] = {}

    def list_names(self, lines: Sequence[StoryLine], dates: Mapping[str, str] | None = None) -> None:
        """With no model: each name, with the first sentences that have it. `dates` are by chapter."""
        found = [
            each
            for each in names.recurring(
                [line.text for line in lines], self._work.settings.suggestions.mentions
            )
            if not (self._known.covers(each.name) or self._speakers.covers(each.name))
        ]
        if len(found) > _MOST_NAMES:
            self._work.warnings.append(
                f"Of {len(found)} names, the {_MOST_NAMES} most frequent were proposed."
            )
        proposals = []
        for name, parts, places in found[:_MOST_NAMES]:
            said = opening(" ".join(sentence for _, sentence in places[:3]), 300)
            fields: dict[str, Any] = {"title": name, "keys": [name, *parts], "content": said}
            as_of = ""
            if dates:
                when = [(dates.get(lines[at].chapter, ""), fold(sentence)) for at, sentence in places]
                told = groupby(places[:3], lambda each: dates.get(lines[each[0]].chapter, ""))
                fields |= _dated(
                    {since: opening(" ".join(each for _, each in own), 300) for since, own in told}
                )
                fields |= _names_dated(fields["keys"], when)
                used = {
                    *(since for since, _ in when[:3]),
                    *(each[1] for each in fields["extras"].get(DRAWN, ())),
                }
                as_of = next(since for since, _ in reversed(when) if since in used)
            reason = f"Named {len(places)} times{self._origin}, and has no entry."
            proposals.append(
                self._proposal(fields, reason, said, lines[places[-1][0]]).model_copy(update={"as_of": as_of})
            )
        self._work.propose(*proposals)

    def draft(self, run: Sequence[StoryLine], chapter: Chapter | None = None) -> None:
        work, story = self._work, story_lines.transcript(run)
        folded = fold(story)
        there = related.named_in(
            work.runtime, chapters.view_from(work, chapter) if chapter else work.view, [story]
        )[0][:_MOST_LISTED]
        begun = [each for each in self._drafts.values() if any(has_name(folded, key) for key in each["keys"])]
        parts = ["These have entries already:\n" + "\n".join(each.label for each in there)] if there else []
        parts += [
            f"Drafted from an earlier part:\n{each['title']}: {opening(each['content'], 250)}"
            for each in begun[:_MOST_RECALLED_DRAFTS]
        ]
        answers = work.asker("suggestions").ask(
            "suggestions",
            "\n\n".join([*parts, f"The story:\n{story}"]),
            "entries",
            lambda answer: objects_in(answer["entries"]),
            known_by=story,
        )
        for answer in answers or ():
            if fields := _read_draft(answer, story):
                self._consider(fields, run, chapter.since if chapter else "")

    def _consider(self, fields: dict[str, Any], run: Sequence[StoryLine], since: str) -> None:
        work, title = self._work, fields["title"]
        as_of = chapters.view_from(work, Chapter("", [], since)).as_of
        if self._known.owner(title):
            return
        reason = f"Named{self._origin or ' in the chat'}, and has no entry."
        for entry, likeness in related.similar(work.runtime, self._owner, title, fields["content"])[:1]:
            label = "an entry of a later chapter" if as_of and as_of.keeps_back(entry) else entry.label
            if likeness >= work.settings.suggestions.similarity and not named_apart(title, entry.title):
                if not since or work.view.has_reached(since):
                    work.warnings.append(f"{title} was left out: it says the same as {label}.")
                return
            if likeness >= _WORTH_SAYING:
                reason += f" It is much like {label}."
        fields["keys"] = [key for key in fields["keys"] if not self._known.owner(key)] or [title]
        self._drafts[name_key(title)] = fields = self._added(fields, since)
        passage = " ".join(mentions((line.text for line in run), fields["keys"]))
        # The draft may tell of anything in the run, so it goes if any of that is swiped away.
        work.propose(self._proposal(fields, reason, passage, run[-1]).model_copy(update={"as_of": since}))

    def _added(self, fields: dict[str, Any], since: str) -> dict[str, Any]:
        """A later chapter adds a section and keys of its own, and changes nothing that is earlier."""
        told = self._told.setdefault(key := name_key(fields["title"]), {})
        before = " ".join(text for chapter, text in told.items() if chapter != since)
        if before:
            known = roots(before)
            news = "".join(each for each in sentences(fields["content"]) if not roots(each) <= known).strip()
            told |= {since: news} if news else {}
            draft = self._drafts[key]
            keys = [each for each in fields["keys"] if fold(each) not in map(fold, draft["keys"])]
            drawn = [
                *draft.get("extras", {}).get(DRAWN, ()),
                *(Drawn("keys", since, each, []) for each in keys),
            ]
            return (
                draft
                | _dated(told)
                | {"keys": [*draft["keys"], *keys], "extras": {DRAWN: drawn} if drawn else {}}
            )
        told[since] = fields["content"]
        return fields | ({"since": since} if since else {})

    def _proposal(self, fields: dict[str, Any], reason: str, passage: str, line: StoryLine) -> Proposal:
        return Proposal(
            kind="entry",
            title=fields["title"],
            reason=reason,
            urgency="low",
            changes=[Change(book_id=self._book.id, fields=fields)],
            passage=passage,
            folder=self._work.settings.suggestions.folder,
            chat_id=self._work.view.chat_id,
            turn_id=line.turn_id,
            source=FEATURE,
        )


def suggest(work: Pass) -> None:
    """From the latest messages of a chat."""
    settings = work.settings.suggestions
    lines = story_lines.path_of(work.runtime, work.view, max(settings.window, 2 * settings.every))
    new = story_lines.unread(work.runtime, work.view, FEATURE, lines)
    if not lines or (work.unasked and len(new) < settings.every):
        return
    suggester = Suggester(work, lines)
    if is_connected(work.runtime):
        tokens = work.asker("suggestions").at_most(work.settings.scribe.chunk_tokens, _TOKENS_BESIDE)
        runs = list(story_lines.chunks(new if work.unasked else lines[-settings.window :], tokens))
        for number, run in enumerate(runs):
            work.progress("Looking for new lore", number, len(runs))
            suggester.draft(run)
    else:
        suggester.list_names(lines)
    story_lines.bookmark(work.runtime, work.view, FEATURE, lines[-1])
    first = lines[-settings.window :][0] if is_connected(work.runtime) else lines[0]
    length = lines[-1].position + 1
    if not work.unasked and length > settings.window and first.position:
        work.warnings.append(
            f"It read the last {length - first.position} of the chat's {length} messages. "
            "Raise suggestions.window to read further back."
        )


def _dated(told: Mapping[str, str]) -> dict[str, str]:
    """An entry's text and date, from what each chapter tells of it."""
    (since, first), *later = told.items()
    return {
        "since": since,
        "content": "\n\n".join([first, *(as_section(text, each) for each, text in later)]),
    }


def _names_dated(keys: Sequence[str], said: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Maud may be called Queen Maud only later. `said` are her sentences, each after its chapter."""
    first = {key: next((since for since, text in said if has_name(text, key)), said[-1][0]) for key in keys}
    later = [key for key in keys if first[key] != said[0][0]]
    drawn = [Drawn("keys", first[key], key, []) for key in later]
    if keys[0] in later:
        drawn.append(
            Drawn("title", first[keys[0]], keys[0], [next((each for each in keys if each not in later), "")])
        )
    return {"extras": {DRAWN: drawn} if drawn else {}}


def _read_draft(answer: dict[str, Any], story: str) -> dict[str, Any] | None:
    """`None` for one that the story doesn't have."""
    title, content, folded = line_in(answer.get("title"), 80), text_in(answer.get("content")), fold(story)
    keys = [
        key for key in (title, *names_in(answer.get("keys"))) if is_plain(key) and not names.is_everyday(key)
    ]
    if not (title and any(has_name(folded, key) for key in keys) and is_grounded(content, story)):
        return None
    return {
        "title": title,
        "kind": line_in(answer.get("kind"), 30).lower().replace("recap", "event"),
        "keys": list({fold(key): key for key in reversed(keys)}.values())[::-1],
        "summary": line_in(answer.get("summary"), 600),
        "content": content,
    }


def ingest(work: Pass, lines: Sequence[StoryLine], name: str = "") -> None:
    """`name` is the file's. Run again, it asks the model only what it has not yet answered."""
    suggester = Suggester(work, lines, f" in {name}" if name else "")
    every = chapters.of(work, lines, name)
    if not is_connected(work.runtime):
        suggester.list_names(lines, {each.name: each.since for each in every if each.name})
        work.warnings.append(
            "No model is connected, so only recurring names were proposed. With `lorestone connection add`, "
            "entries are drafted and recaps written."
        )
        return
    settings, earlier = work.settings.scribe, ""
    is_chat = any(line.speaker for line in lines)
    unit = "messages" if is_chat or not name else "paragraphs"
    tokens = min(
        work.asker("suggestions").at_most(settings.chunk_tokens, _TOKENS_BESIDE),
        work.asker("scribe").at_most(settings.chunk_tokens, _TOKENS_BESIDE),
    )
    most = settings.window if is_chat else 0
    runs = [(chapter, run) for chapter in every for run in story_lines.chunks(chapter.lines, tokens, most)]
    for number, (chapter, run) in enumerate(runs):
        work.progress(f"Reading {name or 'the chat'}", number, len(runs))
        suggester.draft(run, chapter)
        # What stands before a manuscript's first chapter is no part of its story.
        if len(every) > 1 and not chapter.name:
            continue
        told = scribe.tell(work, run, earlier)
        span = f"{unit} {chapter.paragraph(run[0])} to {chapter.paragraph(run[-1])}"
        if chapter.name:
            span = chapter.name if len(run) == len(chapter.lines) else f"{chapter.name}, {span},"
        if told is None:
            work.warnings.append(f"There is no recap of {span.rstrip(',')}.")
            continue
        earlier = told.text
        mark = {"chat_id": work.view.chat_id or "", "first": run[0].position, "last": run[-1].position}
        work.propose(
            Proposal(
                kind="recap",
                title=told.title,
                reason=f"A recap of {span} of {name or 'the chat'}.",
                urgency="low",
                changes=[
                    scribe.new_recap(work, told, mark, **({"since": chapter.since} if chapter.since else {}))
                ],
                passage=scribe.passage_of(run),
                folder=settings.folder,
                chat_id=work.view.chat_id,
                turn_id=run[-1].turn_id,
                source="ingest",
                as_of=chapter.since,
            )
        )
