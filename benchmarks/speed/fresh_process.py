"""Run by `opening` as CODEX CHAT LENGTH. Prints a line after the first recall, then its peak in bytes."""

import json
import re
import resource
import sys
from pathlib import Path

import lorestone


def peak_bytes():
    # On Linux, `ru_maxrss` starts from the parent's size.
    if sys.platform == "linux":
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(path, chat, first):
    messages = json.loads(Path(chat).read_bytes())
    with lorestone.open(path) as codex:
        for length in range(int(first), len(messages) + 1, 2):
            result = codex.campaign().recall(messages[:length])
            if result.trace.warnings or not result.hits:
                sys.exit(f"Recall didn't do its whole work: {result.trace.warnings or 'no hits'}")
            if length == int(first):
                print("recalled", flush=True)
        print(peak_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
