"""Plain typed data, settings and errors. Nothing here does I/O."""
