"""The threads in which pages are made and forms are handled, so that neither holds up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.visit import Visit

T = TypeVar("T")
READERS = 6
WRITERS = 6


class Workers:
    def __init__(self, limits: RateLimits) -> None:
        self._limits = limits
        # Readers have their own threads, so that writers who wait for a locked database hold no reader up.
        self._readers = ThreadPoolExecutor(READERS, "pages")
        # Writers keep out of asyncio's default threads too: a form may wait for the agent, which needs those.
        self._writers = ThreadPoolExecutor(WRITERS, "forms")

    async def read(self, visit: Visit, work: Callable[[], T]) -> T:
        """Run work that only reads, one piece at a time for each address or invite."""
        async with self._limits.page(visit.caller):
            return await asyncio.get_running_loop().run_in_executor(self._readers, work)

    async def write(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._writers, work)
