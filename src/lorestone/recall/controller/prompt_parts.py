"""The parts of a prompt, each within a number of tokens. Lore goes on one line, so it can't pose as one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lorestone.core.entry import Entry
from lorestone.core.text import Speakers, expand_content, split_decorators
from lorestone.core.tokens import FEWEST_A_CHARACTER, estimate_tokens
from lorestone.recall.controller.outline import OutlineBranch
from lorestone.recall.controller.survey import Survey

_LONGEST_NAME = 80
# A description shorter than this says too little to be worth its tokens.
_SHORTEST = 60
_SUMMARY_LENGTHS = (200, 100, 50, 0)
# In a list too long to describe, the share of the tokens that goes to its best entries' descriptions.
_DESCRIBED_SHARE = 0.6


class PromptPart(NamedTuple):
    text: str = ""
    # What it lists.
    ids: Sequence[str] = ()


def one_line(text: str, length: int) -> str:
    line = " ".join(text[: 4 * length + 100].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…" if length else ""


def section(heading: str, lines: Iterable[tuple[str, str]], tokens: int) -> PromptPart:
    """As many of the lines as fit, each after its id. Lines are only made until one doesn't."""
    ids, kept = [], [f"# {heading}"]
    tokens -= estimate_tokens(f"{kept[0]}\n\n\n")
    for each, line in lines:
        tokens -= estimate_tokens(line + "\n")
        if tokens < 0:
            break
        ids.append(each)
        kept.append(line)
    return PromptPart("\n".join(kept), ids) if ids else PromptPart()


def scene(survey: Survey, tokens: int) -> PromptPart:
    """The newest message may take half the room. A message that is cut keeps its end, where the story is."""
    spoken = [each for each in survey.scene.messages if each.content.strip()]
    names = {"user": survey.scene.user or "User", "assistant": survey.scene.character or "Writer"}
    latest, lines = spoken[-survey.settings.controller.messages :], list[str]()
    tokens -= 10
    for number, message in enumerate(reversed(latest), 1):
        name = one_line(message.name or names.get(message.role, "Narrator"), _LONGEST_NAME)
        share = (tokens if number == len(latest) else tokens // 2) - estimate_tokens(f"- {name}: …\n")
        if share < 10:
            break
        whole = " ".join(message.content.split())
        end = _within(whole[::-1], share)[::-1]
        lines.append(f"- {name}: {end if end == whole else '…' + end}")
        tokens -= estimate_tokens(lines[-1] + "\n")
    return PromptPart("\n".join(["# Scene", *reversed(lines)]))


def background(survey: Survey, tokens: int) -> PromptPart:
    texts = [survey.settings.controller.background, *(_content(seed, survey) for seed in survey.seeds)]
    texts = [" ".join(text.split()) for text in texts if text.strip()][: tokens // 40]
    share = (tokens - 15) // max(len(texts), 1) - 3
    return section("Background", (("", f"- {_within(text, share)}") for text in texts), tokens)


def whole_manifest(survey: Survey, heading: str, ids: Sequence[str], tokens: int) -> PromptPart | None:
    """Every one of these, with the longest descriptions that fit. `None` if the shortest don't."""
    length = survey.settings.controller.description_length
    while True:
        part = section(heading, ((each, _entry_line(survey, each, length)) for each in ids), tokens)
        if len(part.ids) == len(ids):
            return part
        if length <= _SHORTEST:
            return None
        length = max(length * 2 // 3, _SHORTEST)


def manifest(survey: Survey, heading: str, ids: Sequence[str], tokens: int) -> PromptPart:
    """Where not all can be described, the first are, and as many more as fit go by title."""
    length = min(survey.settings.controller.description_length, _SHORTEST)

    def lines() -> Iterator[tuple[str, str]]:
        left = tokens * _DESCRIBED_SHARE
        for each in ids:
            line = _entry_line(survey, each, length if left > 0 else 0)
            left -= estimate_tokens(line + "\n")
            yield each, line

    return whole_manifest(survey, heading, ids, tokens) or section(heading, lines(), tokens)


def outline(heading: str, branches: Sequence[OutlineBranch], deepest: int, tokens: int) -> PromptPart:
    """Summaries give way first, and then the deepest level."""
    part, top = PromptPart(), min((branch.level for branch in branches), default=0)
    every = [each for branch in branches for each in branch.walk()]
    for level in range(min(deepest, max((each.level for each in every), default=0)), top - 1, -1):
        shown = [each for each in every if each.level <= level]
        for length in _SUMMARY_LENGTHS:
            part = section(heading, ((each.id, _branch_line(each, top, length)) for each in shown), tokens)
            if len(part.ids) == len(shown):
                return part
    return part


def _entry_line(survey: Survey, short: str, length: int) -> str:
    entry = survey.entries[short]
    title = one_line(entry.label, _LONGEST_NAME) + (f" ({one_line(entry.kind, 20)})" if entry.kind else "")
    summary = "" if survey.settings.controller.descriptions == "content-only" else entry.summary.strip()
    description = one_line(summary or _content(entry, survey), length) if length else ""
    return f"{short} {title}: {description}" if description else f"{short} {title}"


def _branch_line(branch: OutlineBranch, top: int, length: int) -> str:
    name = f"{branch.id} {one_line(branch.label, _LONGEST_NAME)} ({len(branch.entries())})"
    # A book is chosen by its description, so that never gives way.
    summary = one_line(branch.summary, length if branch.level else _SUMMARY_LENGTHS[0])
    return "  " * (branch.level - top) + (f"{name}: {summary}" if summary else name)


def _content(entry: Entry, survey: Survey) -> str:
    speakers = Speakers(survey.scene.user, survey.scene.character)
    return expand_content(split_decorators(entry.content)[1], speakers)


def _within(text: str, tokens: int) -> str:
    text = text[: int(tokens / FEWEST_A_CHARACTER)]
    while (taken := estimate_tokens(text)) > tokens:
        text = text[: len(text) * tokens // taken]
    return text
