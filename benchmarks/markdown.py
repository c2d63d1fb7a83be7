"""Benchmarks print their tables as Markdown, a row at a time, ready for the docs."""

import os
import platform
import re
from pathlib import Path


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def machine():
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}."
