"""The one durable background runner. Jobs wait in the codex, so they survive a restart and run once."""
