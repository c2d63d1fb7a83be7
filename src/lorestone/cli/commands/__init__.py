"""One module for each command, with a `register(app)` that adds it."""
