"""Measuring recall: on labelled cases (`sets`), or on someone's own chat (`replay`).

A contender is one way of choosing entries. A `trial` gives each the same cases, in a temporary codex, and
`scoring` turns its attempts into a score.
"""
