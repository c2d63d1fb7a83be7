"""Helping a world to grow.

A pass reads a story or a book, perhaps asks a model, and leaves proposals in the inbox; the scribe's pass
writes recaps. Each runs as a job. The librarian and the scribe's panel are agents: a model with tools.
"""
