"""Where a story and its lore disagree. In a chapter, what came before is right; in play, the story."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lorestone.authoring import chapters, related, story_lines
from lorestone.authoring.earlier import EarlierChapters
from lorestone.authoring.passes import Pass, line_in, objects_in, text_in
from lorestone.authoring.quotes import excerpt, is_grounded, verbatim
from lorestone.authoring.story_lines import StoryLine
from lorestone.core.change import revision_of
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal, Quote
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import searched_text
from lorestone.core.view import View
from lorestone.llm.answers import Roster
from lorestone.lore.chapters import chapter_order
from lorestone.memory.edits import keeping_its_secret

UNQUOTED = "Some of the model's findings were left out, since their quotes are not in the texts."
_ENTRIES_A_CALL, _MOST_NAMED, _NEAREST = 8, 22, 2
_MOST_MESSAGES, _LATEST_MENTIONS = 5000, 6


class _Source(NamedTuple):
    """What a story is held against: an entry, or a paragraph of an earlier chapter."""

    label: str
    text: str
    entry_id: str | None = None


class _Clash(NamedTuple):
    source: _Source
    line: StoryLine
    # The words of the story and of the source, and what an entry should say in their place.
    told: str
    written: str
    mended: str
    reason: str

    def quotes(self, place: str) -> list[Quote]:
        other = Quote(source=self.source.label, text=self.written, entry_id=self.source.entry_id)
        return [Quote(source=place, text=self.told), other]


def check(work: Pass, lines: Sequence[StoryLine], name: str, as_of: str = "") -> None:
    """Each part of a text against the lore as it stood by then, and against the chapters before it."""
    settings, order = work.settings.review, chapter_order(work.runtime, work.view.campaign_id)
    tokens = work.asker("review").at_most(settings.chunk_tokens, beside=2 * settings.entry_tokens)
    in_the_file = chapters.of(work, lines, name)
    wanted = chapters.picked(work, in_the_file, name, as_of) if as_of.strip() else in_the_file
    # The file's draft of a chapter is newer than the campaign's.
    given = {each.since for each in (*in_the_file, *wanted)}
    held = (each for each in chapters.imported(work) if each.since not in given) if any(given) else ()
    earlier = EarlierChapters(
        [(each, then.moment) for each in (*in_the_file, *held) if (then := order.as_of(each.since))]
    )
    runs = [(chapter, run) for chapter in wanted for run in story_lines.chunks(chapter.lines, tokens)]
    unit = "message" if any(line.speaker for line in lines) else "paragraph"
    for number, (chapter, run) in enumerate(runs):
        view, story, where = (
            chapters.view_from(work, chapter),
            story_lines.transcript(run),
            chapter.name or name,
        )
        lore = _bearing(
            work, view, story, f"{chapter.name or 'The part'} from {unit} {chapter.paragraph(run[0])}"
        )
        calls = [lore[start : start + _ENTRIES_A_CALL] for start in range(0, len(lore), _ENTRIES_A_CALL)]
        if view.as_of:
            room = work.asker("review").at_most(settings.chunk_tokens, beside=estimate_tokens(story))
            calls.append([_Source(*each[:2]) for each in earlier.bearing_on(story, view.as_of.moment, room)])
        for sources in filter(None, calls):
            work.progress(f"Checking {name}", number, len(runs))
            for clash in _clashes(work, run, sources):
                work.propose(
                    Proposal(
                        kind="contradiction",
                        title=f"{where} and {clash.source.label}",
                        reason=clash.reason,
                        urgency="high",
                        entry_id=clash.source.entry_id,
                        passage=clash.told,
                        quotes=clash.quotes(f"{where}, {unit} {chapter.paragraph(clash.line)}"),
                        source="check",
                        as_of=view.chapter,
                    )
                )


def _bearing(work: Pass, view: View, story: str, called: str) -> list[_Source]:
    """The entries that it names, and the few that are nearest to it."""
    named = related.named_in(work.runtime, view, [story])[0]
    if len(named) > _MOST_NAMED:
        work.warnings.append(
            f"{called} names {len(named)} entries, and was checked against {_MOST_NAMED}. "
            "Lower review.chunk_tokens to check them all."
        )
    near = related.nearest(work.runtime, view, story, _NEAREST + len(named[:_MOST_NAMED]))
    bearing = named[:_MOST_NAMED] + [each for each in near if each not in named][:_NEAREST]
    return [
        _Source(each.label, searched_text(each), each.id) for each in bearing if each.visibility != "guide"
    ]


def find_outdated(work: Pass, some: Sequence[Entry]) -> None:
    """One call for each entry that the chats name, on the latest messages that do."""
    lines = story_lines.played(work.runtime, work.view.campaign_id, _MOST_MESSAGES)
    mentions: dict[str, list[StoryLine]] = {}
    for line, named in zip(
        lines, related.named_in(work.runtime, work.view, [each.text for each in lines]), strict=True
    ):
        for entry in named:
            mentions.setdefault(entry.id, []).append(line)
    played = [entry for entry in some if entry.id in mentions]
    changeable = {entry.id for entry in work.changeable(played)}
    tokens = work.settings.review.chunk_tokens // _LATEST_MENTIONS
    for number, entry in enumerate(played):
        work.progress("Comparing entries with the story", number, len(played))
        about = f"{entry.label} {' '.join(entry.keys)}"
        run = [
            StoryLine(excerpt(line.text, about, tokens), line.speaker, line.position, line.turn_id)
            for line in mentions[entry.id][-_LATEST_MENTIONS:]
        ]
        for clash in _clashes(work, run, [_Source(entry.label, entry.content, entry.id)]):
            content = keeping_its_secret(entry, entry.content.replace(clash.written, clash.mended, 1))
            change = revision_of(entry, {"content": content})
            work.propose(
                Proposal(
                    kind="update",
                    title=entry.label,
                    reason=clash.reason,
                    entry_id=entry.id,
                    changes=[change] if clash.mended and entry.id in changeable else [],
                    passage=clash.told,
                    quotes=clash.quotes(f"The chat, message {clash.line.position + 1}"),
                    turn_id=clash.line.turn_id,
                    source="review",
                )
            )


def _clashes(work: Pass, run: Sequence[StoryLine], some: Sequence[_Source]) -> list[_Clash]:
    story, tokens = story_lines.transcript(run), work.settings.review.entry_tokens
    listed = {f"e{at}": each for at, each in enumerate(some, 1)}
    lore = [f"{key}, {each.label}:\n{excerpt(each.text, story, tokens)}" for key, each in listed.items()]
    roster = Roster({key: each.label for key, each in listed.items()})

    def read(answer: dict[str, Any]) -> list[_Clash] | None:
        findings = objects_in(answer["findings"])
        found = [clash for each in findings or () if (clash := clash_in(each))]
        if len(found) < len(findings or ()):
            work.warnings.append(UNQUOTED)
        # An answer of nothing but invented quotes doesn't say that the text is sound.
        return found if found or findings == [] else None

    def clash_in(answer: dict[str, Any]) -> _Clash | None:
        source = listed.get(roster.find(answer.get("entry")) or "")
        written = verbatim(answer.get("entry_quote"), source.text) if source else None
        quote = text_in(answer.get("story_quote"))
        places = ((line, verbatim(quote.removeprefix(f"{line.speaker}: "), line.text)) for line in run)
        line, told = next((each for each in places if each[1]), (run[0], None))
        if not (source and written and told) or written == told:
            return None
        mended = text_in(answer.get("mended"), 2000)
        mended = mended if mended != written and is_grounded(mended, f"{told} {written}") else ""
        return _Clash(source, line, told, written, mended, line_in(answer.get("reason"), 500))

    question = "\n\n".join([*lore, f"The story:\n{story}"])
    return work.asker("review").ask("review_story", question, "findings", read) or []
