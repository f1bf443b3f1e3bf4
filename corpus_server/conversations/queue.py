"""How many turns run at once, and who is next."""

import asyncio
from bisect import insort
from collections.abc import Callable

from msgspec import Struct


class Ticket(Struct, eq=False):
    invited: bool
    on_move: Callable[[int], None]
    admitted: asyncio.Event
    told: int = 0


class TurnQueue:
    def __init__(self, concurrency: int, limit: int) -> None:
        self._free = concurrency
        self._limit = limit
        self._waiting: list[Ticket] = []

    def join(self, *, invited: bool, on_move: Callable[[int], None]) -> Ticket | None:
        """None if the queue is full. Invites go first, so only other invites can fill it for them."""
        ahead = sum(ticket.invited for ticket in self._waiting) if invited else len(self._waiting)
        if not self._free and ahead >= self._limit:
            return None
        ticket = Ticket(invited, on_move, asyncio.Event())
        insort(self._waiting, ticket, key=lambda waiting: not waiting.invited)
        self._advance()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        if ticket.admitted.is_set():
            self._free += 1
        else:
            self._waiting.remove(ticket)
        self._advance()

    def _advance(self) -> None:
        while self._free and self._waiting:
            self._free -= 1
            self._waiting.pop(0).admitted.set()
        for place, ticket in enumerate(self._waiting, 1):
            # Far back, every step would be hundreds of events that tell the visitor nothing.
            if not ticket.told or (place != ticket.told and (place <= 5 or abs(place - ticket.told) >= 10)):
                ticket.told = place
                ticket.on_move(place)
