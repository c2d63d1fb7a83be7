"""The controller's events as they happen, for listeners in this process, and on PostgreSQL in any."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lorestone.core.trace import Event
from lorestone.runtime import Runtime


class LiveEvent(Event):
    campaign_id: str
    # The same for all the events of one recall.
    recall_id: str


# It runs on another thread, and must not wait.
Listener = Callable[[LiveEvent], object]


class _Listeners(dict[object, Listener]):
    """Those in this process."""


@contextmanager
def listening(runtime: Runtime, listener: Listener) -> Iterator[None]:
    runtime.state(_Listeners)[ticket := object()] = listener
    try:
        with runtime.database.hearing_others(lambda told: listener(LiveEvent.model_validate_json(told))):
            yield
    finally:
        del runtime.state(_Listeners)[ticket]


def publish(runtime: Runtime, campaign_id: str, recall_id: str, event: Event) -> None:
    live = LiveEvent(campaign_id=campaign_id, recall_id=recall_id, **event.model_dump())
    runtime.database.tell_others(json.dumps(live.model_dump(mode="json")))
    for listener in list(runtime.state(_Listeners).values()):
        listener(live)
