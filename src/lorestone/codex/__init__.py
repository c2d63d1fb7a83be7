"""An open codex.

A `Runtime` holds its database, caches and job runner. Each other module is one use of it, as functions that
take the runtime.
"""
