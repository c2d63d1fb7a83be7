"""Making many objects that are all kept."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 10_000
# Held by the one thread that has switched the collector off, and will switch it on again.
_PAUSING = threading.Lock()


@contextmanager
def in_bulk() -> Iterator[None]:
    """Looking for garbage among them would only double the time."""
    if not (gc.isenabled() and _PAUSING.acquire(blocking=False)):
        yield
        return
    try:
        gc.disable()
        yield
    finally:
        # This puts them with the old objects, without the two passes that would take them there.
        if gc.get_count()[0] > _MANY and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        gc.enable()
        _PAUSING.release()
