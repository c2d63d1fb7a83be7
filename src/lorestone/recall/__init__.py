"""Choosing the entries for the next reply.

One `pipeline` serves every mode. A mode's chooser (`auto`, or SillyTavern's `scan`) proposes candidates,
best first. Each later stage takes candidates and gives candidates, and writes its reasons to the trace.
"""
