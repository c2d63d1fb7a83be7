"""Finding what is wrong with a codex, and mending it.

A `Check` is one function that looks at a `Subject` and gives faults, each with its cause and its cure.
A fault that can be mended carries the steps, which `fixes` takes and can take back. A `checkup` makes
every check, and `checks` has a module for each part of a codex.
"""
