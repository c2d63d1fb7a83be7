"""Asking models, through pydantic-ai.

An endpoint is where a model answers. A `Pacer` spaces the calls to one, and stops them for a while when
it fails. Prompts are text files, and answers are read tolerantly. Importing `calling`, `providers` or `agent`
takes a second, so they are imported where they are used.
"""
