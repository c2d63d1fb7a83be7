"""Entries, `books` and `campaigns`, and the one way to write entries (`writes`)."""
