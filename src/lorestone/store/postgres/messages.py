"""Passing messages to the other processes on a database, by NOTIFY. One that can't be sent is dropped."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from lorestone.store.postgres.connecting import Address, connect
from lorestone.store.tables import new_id

# A notification takes 8,000 bytes, and a character up to four.
_PIECE = 1900
_MOST_WAITING = 1000
_TICK_SECONDS = 0.2
_RETRY_SECONDS = 1


class Messages:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._name = new_id()
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="lorestone-telling")
        self._room = threading.Semaphore(_MOST_WAITING)
        self._sending: psycopg.Connection[Any] | None = None
        self._listeners: dict[object, Callable[[str], object]] = {}
        self._hearer: threading.Thread | None = None
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def close(self) -> None:
        self._closing.set()
        self._sender.shutdown(cancel_futures=True)
        if self._sending:
            self._sending.close()

    def tell(self, message: str) -> None:
        if self._room.acquire(blocking=False):
            with suppress(RuntimeError):  # It has been closed.
                self._sender.submit(self._send, message)

    @contextmanager
    def hearing(self, listener: Callable[[str], object]) -> Iterator[None]:
        with self._lock:
            self._listeners[ticket := object()] = listener
            if self._hearer is None:
                self._hearer = threading.Thread(target=self._hear, name="lorestone-hearing", daemon=True)
                self._hearer.start()
        try:
            yield
        finally:
            with self._lock:
                del self._listeners[ticket]

    def _send(self, message: str) -> None:
        self._room.release()
        pieces = [message[start : start + _PIECE] for start in range(0, len(message), _PIECE)]
        with suppress(psycopg.Error):
            if self._sending is None or self._sending.closed:
                self._sending = connect(self._address)
            # One transaction's notifications arrive together and in order.
            with self._sending.transaction():
                for left, piece in zip(reversed(range(len(pieces))), pieces, strict=True):
                    self._sending.execute(
                        "SELECT pg_notify('lorestone', %s)", [f"{self._name} {left} {piece}"]
                    )

    def _hear(self) -> None:
        while not self._closing.is_set():
            with suppress(psycopg.Error), connect(self._address) as connection:
                connection.execute("LISTEN lorestone")
                for message in self._arriving(connection):
                    with self._lock:
                        for listener in self._listeners.values():
                            # One that a later release worded, say, must not end the hearing.
                            with suppress(ValueError):
                                listener(message)
            self._closing.wait(_RETRY_SECONDS)

    def _arriving(self, connection: psycopg.Connection[Any]) -> Iterator[str]:
        message = ""
        while not self._closing.is_set():
            for notice in connection.notifies(timeout=_TICK_SECONDS):
                sender, _, rest = notice.payload.partition(" ")
                left, _, piece = rest.partition(" ")
                message += piece
                if left == "0":
                    if sender != self._name:
                        yield message
                    message = ""
