"""Each file past a limit is given to the real command, which may use 2 GB of memory.

python -m benchmarks.reliability.limits
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from multiprocessing import Pool
from pathlib import Path

from benchmarks.markdown import machine, print_header, print_row
from lorestone.formats import png
from tests.formats.test_limits import PAST, chunk, zipped

CAP = 2 << 30
FILES = {name: make for name, (make, _) in PAST.items()} | {
    "300-mb.charx": lambda: zipped({"card.json": b"[" + b"{}," * (100 << 20) + b"{}]"}),
    "600-mb.png": lambda: png.SIGNATURE + chunk(b"zTXt", b"ccv3\0\0" + zlib.compress(bytes(600 << 20), 1)),
    "513-mb.json": lambda: bytes(513 << 20),
}


def write(path):
    made = FILES[path.name]()
    made = json.dumps(made) if isinstance(made, dict) else made
    path.write_bytes(made.encode() if isinstance(made, str) else made)


def refusal(path):
    """Whether it was refused for a limit, in how many seconds, and in how many MB."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "lorestone", "import", path],
        env=os.environ
        | {"LORESTONE_HOME": str(path.parent), "LORESTONE_CODEX": str(path.parent / "a.codex")},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    ) as command:
        said = command.stderr.read()
        used = os.wait4(command.pid, 0)[2]
    return b", the most that" in said, time.perf_counter() - start, used.ru_maxrss >> 10


def main():
    print(f"{machine()}\n")
    print_header("file", "refused", "seconds", "MB")
    held = []
    # Another process makes the files, since a child's peak counts its parent's.
    with tempfile.TemporaryDirectory() as folder, Pool(1) as maker:
        for name in FILES:
            maker.apply(write, [path := Path(folder) / name])
            refused, seconds, megabytes = refusal(path)
            print_row(name, "yes" if refused else "NO", f"{seconds:.1f}", megabytes)
            held.append(refused)
            path.unlink()
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
