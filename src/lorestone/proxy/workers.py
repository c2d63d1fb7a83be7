"""The threads on which requests get their lore, and the queue for them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_T = TypeVar("_T")

# Threads that compute take turns at random, so among many, one may wait for all the rest several times over.
_COMPUTING = 3
# Work that takes longer is waiting for something: an index being built, a lock, a model.
# Were it near what a turn takes on a busy machine, ever more would start, and all would be late.
_WAITING_AFTER_SECONDS = 2
# They start only as they are needed.
_MOST = 64


class Workers:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST, thread_name_prefix="lorestone-lore")
        self._places = asyncio.Semaphore(_COMPUTING)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def run(self, work: Callable[[], _T], *, waits: bool) -> _T:
        """A few at a time, in the order of their coming. Work that `waits` for a server takes no place."""
        loop = asyncio.get_running_loop()
        if waits:
            return await loop.run_in_executor(self._threads, work)
        async with self._places:
            working = loop.run_in_executor(self._threads, work)
            try:
                await asyncio.wait([working], timeout=_WAITING_AFTER_SECONDS)
            except asyncio.CancelledError:
                working.cancel()
                raise
        return await working
