"""Vectors, kept under the name of the model that made them and the digest of their text."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, insert, select

from lorestone.store.database import batches, count_change, many_rows
from lorestone.store.tables import vectors

# One row for each piece of an entry's text. Half precision halves the codex and moves no ranking.
Pieces = NDArray[np.float16]


def load(
    connection: Connection, model: str, digests: Collection[str] = (), *, since: int | None = None
) -> Iterator[tuple[str, Pieces]]:
    """Those of these digests that are stored, or all that were stored since a count."""
    query = select(vectors.c.digest, vectors.c.dimensions, vectors.c.data, vectors.c.model)
    if since is None:
        queries = [
            query.where(vectors.c.model == model, vectors.c.digest.in_(some)) for some in batches(digests)
        ]
    else:
        queries = [query.where(vectors.c.changed > since)]
    for each in queries:
        for digest, dimensions, data, made_by in many_rows(connection.execute(each)):
            if made_by == model:
                yield digest, np.frombuffer(data, "<f2").reshape(-1, dimensions)


def missing(connection: Connection, model: str, digests: Collection[str]) -> set[str]:
    query = select(vectors.c.digest).where(vectors.c.model == model)
    return set(digests).difference(
        *(connection.scalars(query.where(vectors.c.digest.in_(some))) for some in batches(digests))
    )


def remove(connection: Connection, digests: Collection[str]) -> None:
    """Under every model."""
    models = connection.scalars(select(vectors.c.model).distinct()).all()
    for some in batches(digests):
        connection.execute(delete(vectors).where(vectors.c.model.in_(models), vectors.c.digest.in_(some)))


def save(connection: Connection, model: str, made: Mapping[str, Pieces], *, of_entries: bool = True) -> None:
    """Only those of entries count as a change, which empties every process's caches."""
    if not made:
        return
    for some in batches(made):
        connection.execute(delete(vectors).where(vectors.c.model == model, vectors.c.digest.in_(some)))
    rows = [
        {"digest": digest, "dimensions": pieces.shape[1], "data": pieces.astype("<f2").tobytes()}
        for digest, pieces in made.items()
    ]
    connection.execute(
        insert(vectors).values(model=model, changed=count_change(connection) if of_entries else 0), rows
    )
