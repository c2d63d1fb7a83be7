"""What is written down as a story goes on, and what is put before the writer because of it.

`edits` and `trackers` plan changes to entries, and `undo` takes them back. `chat_state` is what one chat
remembers beside its entries, `recaps` add up to the story so far, and a forgotten chat goes to `chat_bin`.
"""
