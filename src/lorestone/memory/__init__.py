"""What is written down as a story goes on, and what is put before the writer because of it.

`edits` and `trackers` plan changes to entries, and `undoing` takes them back. `chat_state` is what one chat
remembers beside its entries, and `past` finds the messages that have left the client's window.
"""
