"""Many questions to the tree's model at once. Answers are kept, so that stopped work can go on later."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from propcache.api import cached_property

from lorestone.connections import asking
from lorestone.core.connection import Prompt
from lorestone.core.job import Progress
from lorestone.core.settings.books import TreeSettings
from lorestone.runtime import Runtime
from lorestone.tree import questions
from lorestone.tree.plan import Branch

# How soon a cancellation is noticed.
_POLL_SECONDS = 0.5
# The categories so far; and few enough characters for a list of names.
_TOKENS_BESIDE_ENTRIES, _CHARACTERS_A_TOKEN = 300, 3


@dataclass(frozen=True)
class TreeModel:
    runtime: Runtime
    campaign_id: str
    book_id: str
    progress: Progress

    @cached_property
    def settings(self) -> TreeSettings:
        asker = asking.asker_for(self.runtime, "tree", self.campaign_id)
        size = asker.settings.tree.chunk_size
        fitting = asker.at_most(size, _TOKENS_BESIDE_ENTRIES) * _CHARACTERS_A_TOKEN
        return asker.settings.tree.model_copy(update={"chunk_size": min(size, fitting)})

    def ask(self, task: str, prompts: Sequence[Prompt], usable: Callable[[int, str], object]) -> list[str]:
        """In order. An answer that isn't usable is asked for once more, and then given as empty."""
        asker = asking.asker_for(self.runtime, "tree", self.campaign_id)
        pool = ThreadPoolExecutor(self.settings.concurrency, "lorestone-tree")
        calls: list[Future[str]] = []
        running: set[Future[str]] = set()
        try:
            while running or len(calls) < len(prompts):
                self.progress(task, len(calls) - len(running), len(prompts))
                # Handed over one at a time, so that none is begun after a failure or a cancellation.
                while len(calls) < len(prompts) and len(running) < self.settings.concurrency:
                    calls.append(pool.submit(self._answer, asker, len(calls), prompts[len(calls)], usable))
                    running.add(calls[-1])
                finished, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                for call in finished:
                    call.result()
        finally:
            pool.shutdown(wait=False)
        self.progress(task, len(prompts), len(prompts))
        return [call.result() for call in calls]

    def summarise(self, branches: Sequence[Branch]) -> list[str]:
        """Gives warnings. A branch that the model fails on is left with no summary."""
        branches = [branch for branch in branches if any(leaf.quotable for leaf in branch.all_leaves())]
        asked = [questions.node_summary(branch, self.settings) for branch in branches]
        prompts = [prompt for prompt, _ in asked]
        answers = self.ask("Summarising nodes", prompts, lambda _, text: questions.read_summary(text))
        for branch, (_, shown), answer in zip(branches, asked, answers, strict=True):
            if answer:
                branch.summary, branch.summary_by_model = questions.read_summary(answer), True
                branch.summary_sources = list(dict.fromkeys([*shown, *branch.label_sources]))
        failed = answers.count("")
        return [f"The model gave no summary for {failed} of the nodes. They list their entries."] * bool(
            failed
        )

    def forget(self) -> None:
        asking.asker_for(self.runtime, "tree", self.campaign_id).forget(self.book_id)

    def _answer(
        self, asker: asking.Asker, number: int, prompt: Prompt, usable: Callable[[int, str], object]
    ) -> str:
        if (known := asker.remembered(key := asker.key_of(prompt, self.book_id))) is not None:
            return known
        for _ in range(2):
            if not (reply := asker.ask(prompt)).cut_off and usable(number, reply.text):
                asker.remember({key: reply.text})
                return reply.text
        return ""
