"""Keeping a server's memory near what it uses. Only glibc needs telling."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_one() -> None:
    """Left alone, each thread gets a heap of its own, whose gaps no other thread can fill."""
    _tell("mallopt", _M_ARENA_MAX, 1)


def trim() -> None:
    """The gaps between live objects go back to the system."""
    _tell("malloc_trim", ctypes.c_size_t(0))


def _tell(function: str, *arguments: object) -> None:
    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)
