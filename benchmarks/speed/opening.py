"""What only a fresh process shows: the time to the first recall, and the peak of memory."""

import compileall
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import lorestone
from benchmarks.speed import world
from benchmarks.speed.figure import Figure
from benchmarks.speed.recalling import HISTORY

_PROGRAM = Path(__file__).with_name("fresh_process.py")
_TURNS = 50


def opening(run):
    # As pip does when it installs.
    compileall.compile_dir(Path(lorestone.__file__).parent, quiet=1)
    for size in run.sizes:
        with run.codices.copy(size) as path:
            times = [_fresh(path, size, 0)[0] for _ in range(1 if size > 10_000 else 5)]
        what = "from starting Python to the first recall"
        detail = f"{min(times):.2f} to {max(times):.2f} s"
        yield Figure(what, size, detail, median(times), " s", {10_000: 2}.get(size))


def memory(run):
    size = max(run.sizes)
    with run.codices.copy(size) as path:
        peak = _fresh(path, size, _TURNS)[1]
    yield Figure("peak memory", size, f"over {_TURNS} turns", peak / 1e9, " GB", {100_000: 1.5}.get(size))


def _fresh(path, size, turns):
    """Seconds to the first recall, and the most bytes held."""
    chat = path.with_name("chat.json")
    chat.write_text(json.dumps(world.chat(size, HISTORY + 2 * turns)), "utf-8")
    started = time.perf_counter()
    # -P keeps this folder's modules from shadowing others.
    command = [sys.executable, "-P", _PROGRAM, path, chat, str(HISTORY)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - started
        peak = process.stdout.read()
    if process.returncode:
        raise SystemExit("The fresh process failed.")
    return seconds, int(peak)
