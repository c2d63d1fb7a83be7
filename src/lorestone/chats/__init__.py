"""Which chat a request continues, and the tree of turns.

A dialect cuts a request into pieces, and `story` tells the story from the rest in them. `paths` finds where
that story lies in the known chats, and `standing` makes the view and the scene from there. `history` looks
back on stored chats.
"""
