"""Which chat a request continues, and the tree of turns.

A dialect cuts a request into pieces, and `story` tells the story from the rest in them. `alignment` finds
where that story lies in the known chats, `paths` brings that chat's `turn_tree` into line with it, and
`standing` makes the view and the scene from there. `history` looks back on stored chats.
"""
