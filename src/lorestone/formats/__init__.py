"""Files to plain data and back. Nothing here touches a codex.

A `Source` is a file's bytes, decoded on demand. A format is one module with `detect(source)`,
`read(source)` and perhaps a writer, listed in `registry`; it reads a `Document`, and writes a `Bundle`.
Most formats are a `FieldMap`: a table of how the file spells each field of an entry.
"""
