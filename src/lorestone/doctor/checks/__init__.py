"""Every check, in the order that they are made: what the others read comes first."""

from lorestone.doctor.checks import (
    books,
    connections,
    database,
    entries,
    keys,
    references,
    settings,
    trees,
    vaults,
    vectors,
)
from lorestone.doctor.definition import Check

CHECKS = [
    each
    for subject in (database, settings, books, trees, references, keys, entries, vectors, vaults, connections)
    for each in vars(subject).values()
    if isinstance(each, Check)
]
