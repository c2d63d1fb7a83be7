"""What memory costs over 200 replies, with a scripted model that always writes as much as it is asked for.

python -m benchmarks.memory_cost CHAT...

It shows the calls and the tokens, and says nothing of what any model writes.
"""

import re
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.markdown import print_header, print_row
from lorestone.core.connection import Connection
from lorestone.core.job import no_progress
from lorestone.core.text import sentences
from lorestone.evaluation.remembering import evaluate_memory
from tests.support.noting import NotingProvider, notes

_MESSAGES = 400
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}")


class FullNotes(NotingProvider):
    def answer(self, request):
        if request.path.endswith("completions"):
            guidance, story = (each["content"] for each in request.body["messages"])
            told = story.rpartition("The story:\n")[2].partition("\n\nYour task:")[0]
            said = [each.rpartition(": ")[2].strip() for each in sentences(told) if 30 < len(each) < 200]
            words, most = (re.search(each, guidance) for each in (r"under (\d+) words", r"at most (\d+)"))
            spread = [each for start in range(7) for each in said[start::7]]
            so_far = accumulate(len(each.split()) for each in spread)
            recap = [each for each, count in zip(spread, so_far, strict=True) if count <= int(words[1])]
            facts = [(name[0], each, each) for each in spread if (name := _NAME.search(each))]
            self.notes.append(notes(" ".join(recap), *facts[: int(most[1]) if most else 0]))
        return super().answer(request)


def main():
    print_header("chat", "replies", "calls", "tokens of its calls", "added to the writer's prompts")
    for path in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder, FullNotes() as provider:
            lines = path.read_text("utf-8").split("\n")[: _MESSAGES + 1]
            (opening := Path(folder, path.name)).write_text("\n".join(lines), "utf-8")
            connection = Connection(name="scripted", url=provider.url, model="scripted")
            report = evaluate_memory(opening, [], connection, {}, no_progress)
        shares = (f"{each / report.writers_tokens:.1%}" for each in (report.tokens, report.added_tokens))
        print_row(path.stem, report.replies, report.calls, *shares)


if __name__ == "__main__":
    main()
