"""A book's categories. Nothing here reads or writes a codex.

A `Plan` is a tree that is not stored yet. It comes from `metadata`, from `meaning` (`clusters` of vectors,
with `naming` for their labels), or from a model (`sorting`). A `Shape` is a stored tree with its entries,
and `sight` says how much of a node an audience may read.
"""
