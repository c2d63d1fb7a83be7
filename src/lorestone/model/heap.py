"""Giving freed memory back to the system."""

import sys


def trim() -> None:
    """glibc keeps the gaps between live objects, in each thread's heap, until it is told."""
    if sys.platform == "linux":
        import ctypes

        if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            malloc_trim(ctypes.c_size_t(0))
