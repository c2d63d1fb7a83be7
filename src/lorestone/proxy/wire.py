"""The latest requests to the provider and its answers, as they were sent: in memory only, with no keys."""

import re
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from lorestone.model.entry import Frozen
from lorestone.proxy.upstream import Headers
from lorestone.store.tables import as_datetime, now

_MOST, _MOST_BYTES, _LONGEST_ANSWER = 100, 16 << 20, 256 << 10
# Any other header may hold a key.
_HARMLESS = re.compile(rb"content-\w+|accept(?:-\w+)?|user-agent|anthropic-(?:version|beta)|host|connection")
_REMOVED, _SHORTEST_KEY = "(removed)", 8


class WireRecord(Frozen):
    """One request. A reply with rounds of tool calls has several, with the same `trace_id`."""

    created_at: datetime
    trace_id: str | None
    # The provider's host, and the path below its base URL.
    address: str
    headers: dict[str, str]
    request: str
    # 0 until the provider has answered.
    status: int
    response: str


@dataclass(slots=True)
class Tap:
    campaign_id: str
    trace_id: str | None
    address: str
    headers: Headers
    request: bytes
    # Further text that must not show, such as the values of the address's query.
    secrets: list[str]
    moment: float = field(default_factory=now)
    status: int = 0
    response: bytearray = field(default_factory=bytearray)

    def hear(self, chunk: bytes) -> None:
        self.response += chunk[: _LONGEST_ANSWER - len(self.response)]


class Wire:
    def __init__(self) -> None:
        self._taps: deque[Tap] = deque()
        self._bytes = 0

    def add(self, tap: Tap) -> Tap:
        self._taps.append(tap)
        self._bytes += len(tap.request)
        while len(self._taps) > _MOST or (self._bytes > _MOST_BYTES and len(self._taps) > 1):
            self._bytes -= len(self._taps.popleft().request)
        return tap

    def recent(self, campaign_id: str, trace_id: str | None = None, limit: int = 20) -> list[WireRecord]:
        """The latest first."""
        taps = [
            tap
            for tap in list(self._taps)
            if tap.campaign_id == campaign_id and trace_id in (None, tap.trace_id)
        ]
        return [_record(tap) for tap in taps[::-1][:limit]]


def _record(tap: Tap) -> WireRecord:
    headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in tap.headers}
    hidden = [name for name in headers if not _HARMLESS.fullmatch(name.encode("latin-1"))]
    keyed = (headers[name].rpartition(" ")[2] for name in hidden if re.search("key|auth|token|secret", name))
    keys = [each for each in (*keyed, *tap.secrets) if len(each) >= _SHORTEST_KEY]

    def cleaned(content: bytes | bytearray) -> str:
        text = content.decode(errors="replace")
        for key in keys:
            text = text.replace(key, _REMOVED)
        return text

    return WireRecord(
        created_at=as_datetime(tap.moment),
        trace_id=tap.trace_id,
        address=tap.address,
        headers=headers | dict.fromkeys(hidden, _REMOVED),
        request=cleaned(tap.request),
        status=tap.status,
        response=cleaned(tap.response),
    )
