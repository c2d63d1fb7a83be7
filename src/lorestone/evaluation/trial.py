"""Giving each contender the same cases, in a codex that is thrown away."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from lorestone.core.errors import UnavailableError
from lorestone.core.job import Progress
from lorestone.evaluation.cases import Case
from lorestone.evaluation.contenders import Attempt, Contender, by_recall
from lorestone.facade.opening import open_runtime
from lorestone.index import embedding
from lorestone.recall.controller.decision import PLANS
from lorestone.runtime import Runtime

_WARM_UP = [{"role": "user", "content": "Where were we?"}]


@contextmanager
def scratch_codex(original: Runtime | None = None) -> Iterator[Runtime]:
    """An empty codex, or a copy of one."""
    with tempfile.TemporaryDirectory(prefix="lorestone-eval-") as folder:
        path = Path(folder) / "scratch.codex"
        if original:
            original.database.copy_to(path)
        with closing(open_runtime(path)) as runtime:
            yield runtime


def attempts_of(
    contender: Contender, scratch: Runtime, cases: Sequence[Case], progress: Progress, task: str
) -> list[Attempt]:
    """Each contender has its own copy, so that none is timed on what another left in a cache."""
    with suppress(UnavailableError):
        if model := cases and embedding.embedder(scratch, scratch.campaign(cases[0].campaign).id):
            model.message.cache_clear()
    with scratch_codex(scratch) as runtime:
        for name, case in {case.campaign: case for case in cases}.items():
            runtime.configure(contender.settings, runtime.campaign(name).id)
            # The first recall builds the index, which is no part of a turn, and worth no call to a model.
            warm_up = partial(by_recall, "auto") if contender.name in PLANS else contender.attempt
            warm_up(runtime, replace(case, messages=_WARM_UP))
        attempts = []
        for number, case in enumerate(cases):
            progress(f"{task}: {contender.name}", number, len(cases))
            attempts.append(contender.attempt(runtime, case))
        return attempts
