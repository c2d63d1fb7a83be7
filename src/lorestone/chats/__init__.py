"""Which chat a request continues, and the tree of turns. Nothing here does I/O.

A dialect cuts a request into `pieces`. `story` tells the story from the client's `scaffolding` in them.
`matching` finds where that story lies in the known chats, each a `tree`, and `following` makes it the path.
"""
