"""Measuring recall: on a labelled set (`sets`, `scoring`), or on someone's own chat (`replay`).

A `contender` is one way of choosing entries. Each is tried on the same cases, and gets a `Score`.
"""
