"""A database takes only so many values in one statement."""

from collections.abc import Iterable, Iterator
from itertools import islice

_MOST = 900


def batches(values: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(values)
    while some := list(islice(remaining, _MOST)):
        yield some
