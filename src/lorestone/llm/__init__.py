"""Asking models.

An endpoint is where a model answers, and a dialect is how it is spoken to. A line paces the calls to one
endpoint and stops them for a while when it fails. Prompts are text files, and answers are read tolerantly.
"""
