"""Chat clients that run in a browser: the sites that may use the proxy, and those that have asked in vain."""

from collections import deque

from lorestone.core.entry import Frozen
from lorestone.core.settings.server import origin_of
from lorestone.runtime import Runtime

_MOST_REFUSED = 8


class Sites(Frozen):
    allowed: list[str]
    # Since the server started, the latest first.
    refused: list[str]


class _Refused(deque[str]):
    def __init__(self) -> None:
        super().__init__(maxlen=_MOST_REFUSED)


def admit(runtime: Runtime, origin: str) -> bool:
    """One that isn't allowed is kept, for its user to be asked."""
    if origin in runtime.settings().proxy.sites:
        return True
    if origin and origin == origin_of(origin) and origin not in refused(runtime):
        runtime.state(_Refused).appendleft(origin)
    return False


def refused(runtime: Runtime) -> list[str]:
    return list(runtime.state(_Refused))


def every(runtime: Runtime) -> Sites:
    allowed = runtime.settings().proxy.sites
    return Sites(allowed=allowed, refused=[each for each in refused(runtime) if each not in allowed])


def decide(runtime: Runtime, site: str, *, allow: bool) -> Sites:
    """One that is turned away is listed again if it asks again."""
    others = [each for each in runtime.settings().proxy.sites if each != origin_of(site)]
    runtime.configure({"proxy.sites": [*others, site] if allow else others or None})
    if origin_of(site) in refused(runtime):
        runtime.state(_Refused).remove(origin_of(site))
    return every(runtime)
