"""Scoring the prompt: did the sentences that answer a question reach it, and in how many characters?"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from lorestone.chats.messages import story_in
from lorestone.core.chat import Message
from lorestone.core.job import Progress
from lorestone.evaluation.cases import Question
from lorestone.evaluation.scoring import Estimate, estimate
from lorestone.facade.campaign import Campaign
from lorestone.formats.chatlog import read_messages
from lorestone.runtime import Runtime
from lorestone.turns import dry_run

# The messages of a chat that are sent along with the question.
WINDOW = 20


@dataclass(frozen=True, slots=True)
class EvidenceScore:
    mode: str
    # The worlds whose names start alike, as `talk-26` and `talk-41` do, or `all`.
    worlds: str
    # `question`, or `buried` amid other text.
    asked: str
    found: Estimate | None
    characters: float
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class EvidenceReport:
    name: str
    cases: int
    scores: list[EvidenceScore]


def share_in(prompt: str, evidence: Sequence[Sequence[str]]) -> float:
    """The mean over its pieces of the share of characters that stand in the prompt as whole sentences."""
    packed = "".join(prompt.split())
    pieces = (["".join(sentence.split()) for sentence in piece] for piece in evidence)
    return fmean(
        sum(len(each) for each in piece if each in packed) / sum(map(len, piece)) for piece in pieces
    )


def score_evidence(
    runtime: Runtime, questions: Sequence[Question], mode: str, progress: Progress
) -> list[EvidenceScore]:
    worlds = {
        path: _world(runtime, path, progress) for path in dict.fromkeys(each.world for each in questions)
    }
    results: dict[tuple[str, str], list[tuple[float, int]]] = {}
    warnings: dict[str, None] = {}
    for number, question in enumerate(sorted(questions, key=lambda each: each.world)):
        progress(f"{question.world.parent.parent.name}: {mode}", number, len(questions))
        campaign_id, chat = worlds[question.world]
        user = next((each.name for each in chat if each.role == "user"), "")
        for asked, text in question.wordings.items():
            story = story_in([*chat, Message("user", text, user)], window=WINDOW + 1)
            lore = dry_run.recall(runtime, campaign_id, story, dry_run.overlay(mode))
            warnings |= dict.fromkeys(lore.trace.warnings)
            for group in (question.world.stem.partition("-")[0], "all"):
                results.setdefault((asked, group), []).append(
                    (share_in(lore.text, question.evidence), len(lore.text))
                )
    is_one_group = len({group for _, group in results}) == 2
    return [
        EvidenceScore(
            mode,
            group,
            asked,
            estimate([share for share, _ in each]),
            fmean(size for _, size in each),
            list(warnings),
        )
        for (asked, group), each in sorted(
            results.items(), key=lambda item: (item[0][0] != "question", item[0][1] == "all")
        )
        if group == "all" or not is_one_group
    ]


def _world(runtime: Runtime, path: Path, progress: Progress) -> tuple[str, list[Message]]:
    """A campaign with its book, or an empty one and its chat."""
    record = runtime.campaign(f"world {len(runtime.campaigns())}", create=True)
    if path.parent.name == "chats":
        return record.id, read_messages(path)
    Campaign(runtime, record).import_file(path, progress=progress)
    return record.id, []
