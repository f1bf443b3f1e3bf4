"""Hangs up on a client that never finishes its request. Uvicorn would wait for ever."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_SECONDS = 20.0
LEAST_BYTES_A_SECOND = 5000  # an upload earns more time as it arrives


class ImpatientProtocol(HttpToolsProtocol):
    """Runs a timer from a request's start until all of it has arrived.

    When the timer runs out, the bytes that came meanwhile earn an extension: 50,000 bytes earn 10 seconds. If they earn
    less than a second, the connection is closed.
    """

    _timer: asyncio.TimerHandle | None = None
    _earned_seconds = 0.0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._ensure_timer(REQUEST_SECONDS)

    def data_received(self, data: bytes) -> None:
        self._earned_seconds += len(data) / LEAST_BYTES_A_SECOND
        self._ensure_timer(REQUEST_SECONDS)
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._ensure_timer(REQUEST_SECONDS)
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._earned_seconds = 0.0
        self._stop_timer()
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _ensure_timer(self, seconds: float) -> None:
        if not self._timer:
            self._timer = self.loop.call_later(seconds, self._extend_or_hang_up)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _extend_or_hang_up(self) -> None:
        earned = self._earned_seconds
        self._earned_seconds = 0.0
        self._timer = None
        if earned >= 1:
            self._ensure_timer(min(earned, REQUEST_SECONDS))
        else:
            self.transport.close()
