import platform
import subprocess
import sys

import pytest

PROGRAM = """
from lorestone.model import heap
def megabytes():
    return int(open("/proc/self/statm").read().split()[1]) // 256
pairs = [(b"x" * (60_000 + n), b"y" * (600 + n)) for n in range(1000)]
kept = [small for _, small in pairs]
del pairs
before = megabytes()
heap.trim()
print(before - megabytes())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators give memory back unasked.")
def test_the_gaps_between_live_objects_are_given_back():
    assert int(subprocess.check_output([sys.executable, "-c", PROGRAM])) >= 45
