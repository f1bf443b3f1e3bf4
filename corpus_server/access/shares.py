"""Who is asking, so that each gets a fair share of the site's work. It gives no access, and is never stored."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec import Struct


class Caller(Struct, frozen=True):
    party: str = ""  # an invite, or else an IP address. With none, as for the owner, no share applies.
    visitor: str = ""  # one browser of that party. Anyone can make more, so this only keeps neighbours apart.
    invited: bool = False


class Lanes:
    """Lets each party have `width` jobs running at once. Its further jobs wait, and hold up no other party."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._lanes: dict[str, asyncio.Semaphore] = {}
        self.present = Counter[str]()  # how many jobs each party has running or waiting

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
