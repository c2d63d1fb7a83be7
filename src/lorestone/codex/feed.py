"""The controller's events as they happen, for whoever is listening in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lorestone.codex.runtime import Runtime
from lorestone.model.trace import Event

# Is given an id that the events of one recall share. It runs on that recall's thread, and must not wait.
Listener = Callable[[str, Event], object]

_LISTENERS: dict[object, tuple[Runtime, str, Listener]] = {}


@contextmanager
def listening(runtime: Runtime, campaign_id: str, listener: Listener) -> Iterator[None]:
    _LISTENERS[ticket := object()] = (runtime, campaign_id, listener)
    try:
        yield
    finally:
        del _LISTENERS[ticket]


def publish(runtime: Runtime, campaign_id: str, recall_id: str, event: Event) -> None:
    for theirs, campaign, listener in list(_LISTENERS.values()):
        if theirs is runtime and campaign == campaign_id:
            listener(recall_id, event)
