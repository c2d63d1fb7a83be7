"""Obsidian vaults, each kept in step with a book.

A `source` is where the notes are: a folder, or the `rest` plugin. A `sync` has three steps, and each can be
repeated or cut short safely. `scan` stores the notes that changed, `entries_from_notes` makes entries of
them, and `writeback` turns edits into notes, or into conflicts. `linked` is what other rooms call, and the
`watcher` syncs in the background.
"""
