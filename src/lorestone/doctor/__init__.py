"""Finding what is wrong with a codex, and mending it.

A `Check` is one function that looks at a `Subject` and gives faults, each with its cause and its cure.
A fault that can be mended carries the steps, which `remedies` takes and can take back. A module of `checks`
is one subject.
"""
