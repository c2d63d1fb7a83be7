"""What a program holds: `Codex` and `Campaign`. Each method passes on to the package that does the work."""

from importlib import import_module
from typing import Any


class Later:
    """A module that is imported at its first use, so that a program which only recalls starts sooner.

    Unlike `importlib.util.LazyLoader` in Python 3.11, it is safe between threads.
    """

    def __init__(self, name: str) -> None:
        self._name = f"lorestone.{name}"

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)
