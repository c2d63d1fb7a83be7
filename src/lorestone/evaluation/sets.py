"""Scoring contenders on labelled sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from lorestone.connections import saved
from lorestone.core.connection import Connection
from lorestone.core.entry import Entry
from lorestone.core.errors import FormatError
from lorestone.core.job import Progress, no_progress
from lorestone.core.settings.recall import Mode
from lorestone.evaluation.cases import Case, CaseRow, Question, find_sets, read_lines
from lorestone.evaluation.contenders import Contender
from lorestone.evaluation.evidence import EvidenceReport, score_evidence
from lorestone.evaluation.scoring import Score, score
from lorestone.evaluation.trial import attempts_of, scratch_codex
from lorestone.facade.campaign import Campaign
from lorestone.runtime import Runtime


@dataclass(frozen=True, slots=True)
class SetReport:
    name: str
    cases: int
    scores: list[Score]


def evaluate_sets(
    folder: Path,
    contenders: Sequence[Contender],
    settings: Mapping[str, Any],
    progress: Progress = no_progress,
    connection: Connection | None = None,
) -> list[SetReport | EvidenceReport]:
    """One set or a folder of them, under the default settings with these on top."""
    # All are read first, so that a slip in the last is told before the minutes that the first takes.
    sets = {path.resolve().name: read_lines(path) for path in find_sets(folder)}
    reports: list[SetReport | EvidenceReport] = []
    for name, lines in sets.items():
        with scratch_codex() as runtime:
            runtime.configure(settings)
            if connection:
                saved.add(runtime, **connection.model_dump())
            if questions := [each for each in lines if isinstance(each, Question)]:
                # A search makes no prompt.
                modes = [each.name for each in contenders if each.name in get_args(Mode)]
                found = [
                    each for mode in modes for each in score_evidence(runtime, questions, mode, progress)
                ]
                reports.append(EvidenceReport(name, len(questions), found))
                continue
            cases = load_cases(runtime, [each for each in lines if isinstance(each, CaseRow)], progress)
            scores = [
                score(each.name, cases, attempts_of(each, runtime, cases, progress, name))
                for each in contenders
            ]
        reports.append(SetReport(name, len(cases), scores))
    return reports


def load_cases(runtime: Runtime, lines: Sequence[CaseRow], progress: Progress = no_progress) -> list[Case]:
    """Each book becomes a campaign, and gold becomes the ids of its entries."""
    campaigns: dict[Path, str] = {}
    by_uid: dict[Path, dict[str | None, Entry]] = {}
    cases = []
    for line in lines:
        if line.book not in campaigns:
            # Not every file's name can be a campaign's.
            campaign = Campaign(runtime, runtime.campaign(f"world {len(runtime.campaigns())}", create=True))
            campaign.import_file(line.book, progress=progress)
            campaigns[line.book] = campaign.name
            by_uid[line.book] = {entry.source_id: entry for entry in campaign.entries()}
        entries = by_uid[line.book]
        if unknown := [uid for uid in line.gold if uid not in entries]:
            raise FormatError(f"{line.where}: {line.book.name} has no entry with the uid {unknown[0]}.")
        gold = frozenset(entries[uid].id for uid in line.gold if not entries[uid].rules.constant)
        cases.append(Case(campaigns[line.book], line.messages, gold))
    return cases
