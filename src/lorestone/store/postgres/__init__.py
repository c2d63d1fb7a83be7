"""A codex on a PostgreSQL server.

An `Address` is its URL, and alone knows the password. `Messages` pass between the processes that share it.
"""
