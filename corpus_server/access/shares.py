"""Who is asking, for sharing the site out fairly. It opens nothing, and is never stored."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec import Struct


class Caller(Struct, frozen=True):
    party: str = ""  # an invite, or else an address. With none, as for the owner, no share applies.
    visitor: str = ""  # one browser in it. Anyone can make more, so this only keeps neighbours apart.
    invited: bool = False


class Lanes:
    """Each party works so many things at a time, and the rest of its own wait."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._lanes: dict[str, asyncio.Semaphore] = {}
        self.present = Counter[str]()  # at work or waiting

    @asynccontextmanager
    async def of(self, party: str) -> AsyncIterator[None]:
        """Wait until a party has a free lane, and hold it. An empty party never waits."""
        if not party:
            yield
            return
        self.present[party] += 1
        try:
            async with self._lanes.setdefault(party, asyncio.Semaphore(self._width)):
                yield
        finally:
            self.present[party] -= 1
            if not self.present[party]:
                del self.present[party], self._lanes[party]
