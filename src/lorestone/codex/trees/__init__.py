"""A book's tree in a codex. `facade.Tree` is what every surface calls.

`building` makes a tree with no model and `modelling` with one, as a job. `upkeep` gives a new book its tree
and files new entries. `arranging` and `summarising` are a person's edits, which the `journal` can undo.
`background` runs the jobs, and `consulting` asks the model.
`reading` loads what they all work on, and `carrying` takes a tree to another codex.
"""
