"""A campaign's entries in memory, ready to be matched: keys, names, words and vectors.

The database is the truth. An `Index` follows its change counter and gives each entry a *slot*, a small
number that indexes every array. Its *parts* are built on first use, and then told of each changed slot.
"""
