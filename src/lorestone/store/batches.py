"""Values to a database, and rows from it, some at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from sqlalchemy import Result

# A database takes only so many values in one statement.
_MOST = 900


def batches(values: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(values)
    while some := list(islice(remaining, _MOST)):
        yield some


def many_rows(result: Result[Any]) -> Iterator[Any]:
    """Quicker than fetching them one by one, and without holding them all."""
    return chain.from_iterable(result.partitions(_MOST))
