"""A book's categories.

A tree that is not stored yet is a `plan`. It comes from `metadata`, from `meaning` with `labels`, or from the
`model_builder`. A `Shape` is a stored tree with its entries, the `journal` undoes its `edits`, and
`visibility` says how much of a node an audience may read.
"""
