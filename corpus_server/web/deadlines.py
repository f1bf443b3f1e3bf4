"""Hangs up on a client that never finishes its request. Uvicorn would wait for ever."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_SECONDS = 20.0
LEAST_BYTES_A_SECOND = 5000  # an upload earns more time as it arrives


class ImpatientProtocol(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _earned = 0.0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._expect(REQUEST_SECONDS)

    def data_received(self, data: bytes) -> None:
        self._earned += len(data) / LEAST_BYTES_A_SECOND
        self._expect(REQUEST_SECONDS)
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._expect(REQUEST_SECONDS)
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._earned = 0.0
        self._relax()
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._relax()
        super().connection_lost(exc)

    def _expect(self, seconds: float) -> None:
        self._timer = self._timer or self.loop.call_later(seconds, self._look)

    def _relax(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _look(self) -> None:
        earned = self._earned
        self._earned = 0.0
        self._timer = None
        if earned >= 1:
            self._expect(min(earned, REQUEST_SECONDS))
        else:
            self.transport.close()
