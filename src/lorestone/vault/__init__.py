"""Obsidian vaults, each kept in step with a book.

A `place` is where the notes are: a `folder`, or the `rest` plugin. A sync has three steps, and each can be
repeated or cut short safely. `scanning` stores the notes that changed, `settling` makes entries of them,
after `rivals` has dealt with titles that several vaults have, and `writeback` turns edits into notes.
"""
