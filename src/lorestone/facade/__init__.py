"""What a program holds: `Codex` and `Campaign`. Each method passes on to the package that does the work."""
