"""Vectors, kept under the name of the model that made them and the digest of their text."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, insert, select

from lorestone.store.database import count_change, delete_in, many_rows, rows_in
from lorestone.store.tables import vectors

# One row for each piece of an entry's text. Half precision halves the codex and moves no ranking.
Pieces = NDArray[np.float16]


def load(
    connection: Connection, model: str, digests: Collection[str] = (), *, since: int | None = None
) -> Iterator[tuple[str, Pieces]]:
    """Those of these digests that are stored, or all that were stored since a count."""
    query = select(vectors.c.digest, vectors.c.dimensions, vectors.c.data, vectors.c.model)
    if since is None:
        rows = rows_in(connection, query.where(vectors.c.model == model), vectors.c.digest, digests)
    else:
        rows = many_rows(connection.execute(query.where(vectors.c.changed > since)))
    for digest, dimensions, data, made_by in rows:
        if made_by == model:
            yield digest, np.frombuffer(data, "<f2").reshape(-1, dimensions)


def missing(connection: Connection, model: str, digests: Collection[str]) -> set[str]:
    query = select(vectors.c.digest).where(vectors.c.model == model)
    return set(digests) - {row.digest for row in rows_in(connection, query, vectors.c.digest, digests)}


def remove(connection: Connection, digests: Collection[str]) -> None:
    """Under every model."""
    models = connection.scalars(select(vectors.c.model).distinct()).all()
    delete_in(connection, vectors.c.digest, digests, vectors.c.model.in_(models))


def save(connection: Connection, model: str, made: Mapping[str, Pieces], *, of_entries: bool = True) -> None:
    """Only those of entries count as a change, which empties every process's caches."""
    if not made:
        return
    delete_in(connection, vectors.c.digest, made, vectors.c.model == model)
    rows = [
        {"digest": digest, "dimensions": pieces.shape[1], "data": pieces.astype("<f2").tobytes()}
        for digest, pieces in made.items()
    ]
    connection.execute(
        insert(vectors).values(model=model, changed=count_change(connection) if of_entries else 0), rows
    )
