"""Modules that are imported when they are first used. A program that only recalls starts much sooner."""

from importlib import import_module
from typing import Any


class Later:
    """Unlike `importlib.util.LazyLoader` in Python 3.11, it is safe between threads."""

    def __init__(self, name: str) -> None:
        self._name = f"lorestone.{name}"

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)
