"""The part of an index for results that are cheap to work out again."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from lorestone.model.entry import Entry

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Memo(Generic[_Key, _Value]):
    """Forgets everything when an entry changes, when it is asked under other terms, or when it is full."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._terms: object = None
        self._known: dict[_Key, _Value] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._known.clear()

    def under(self, *terms: object) -> dict[_Key, _Value]:
        if terms != self._terms or len(self._known) > self._most:
            self._terms, self._known = terms, {}
        return self._known
