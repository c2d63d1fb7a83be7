"""What every surface calls.

`Codex` and `Campaign` are the public facades. Behind them, a `Runtime` holds one open codex's database,
caches and job runner, and each other module is one use of it, as functions that take the runtime.
"""
