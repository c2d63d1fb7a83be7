"""Counts the source files that one warm, streamed turn runs through, on any thread.

python -m benchmarks.turn_files
"""

import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import lorestone
from tests.support.playing import Chat
from tests.support.provider import Provider
from tests.support.server import serving

_SOURCE = str(Path(lorestone.__file__).parent)
_LINES = ["We climb to the bell tower.", "I ask Pim about the echoes.", "I want to hear my mother speak."]


def main() -> None:
    calls: Counter[str] = Counter()
    counting = threading.Event()

    def note(frame, event, _argument):
        if event == "call" and counting.is_set() and frame.f_code.co_filename.startswith(_SOURCE):
            calls[frame.f_code.co_filename.removeprefix(_SOURCE)[1:]] += 1

    threading.setprofile(note)
    with (
        tempfile.TemporaryDirectory() as folder,
        Provider() as provider,
        serving(Path(folder, "world.codex"), provider.url) as server,
    ):
        server.put("/api/sample")
        while any(job["state"] in ("queued", "running") for job in server.get("/api/jobs").json()):
            time.sleep(0.2)
        chat = Chat(server, provider, stream=True, campaign="harkwell", chat="one")
        for line in _LINES:
            chat.say(line, f"So it goes: {line}")
            time.sleep(1)
        counting.set()
        chat.say("We go down to Widows' Landing.", "The chairs wait in rows.")
        # The turn is saved behind the reply.
        time.sleep(0.5)
        counting.clear()
    assert "Widows' Landing>" in provider.last.text, "The turn got no lore."
    print(*sorted(calls), sep="\n", file=sys.stderr)
    print(f"{len(calls)} files in {len({Path(each).parts[0] for each in calls})} packages")


if __name__ == "__main__":
    main()
