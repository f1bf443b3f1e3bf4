"""How many turns run at once, and who is next.

A party, which is an invite or else an IP address, gets no more than half of the slots or of the line.
"""

import asyncio
import math
from collections import Counter

from msgspec import Struct

from corpus_server.access.shares import Caller
from corpus_server.conversations.events import EventLog

# All set by hand. How many turns may run at once:
LONG_TURNS_A_PARTY = 1
TURNS_A_VISITOR = 2
# In places in the line:
NEAR_THE_FRONT = 5
FAR_BACK_STEP = 10


class Ticket(Struct, eq=False):
    caller: Caller
    invited: bool
    long: bool  # the question may be a pasted advert
    log: EventLog
    admitted: asyncio.Event
    told: int = 0  # the place in line that the visitor was last told

    @property
    def shares(self) -> tuple[object, object, object]:
        """The keys under which it is counted while it runs: its party, its visitor, and its party with its length."""
        return self.caller.party, self.caller, (self.caller.party, self.long)

    def tell(self, place: int) -> None:
        """Tell the visitor their place in line.

        Far back only big steps are told, or there would be hundreds of events.
        """
        moved = abs(place - self.told)
        if not self.told or (moved and place <= NEAR_THE_FRONT) or moved >= FAR_BACK_STEP:
            self.told = place
            self.log.add("progress", {"step": "queue", "label": f"You are number {place} in line", "place": place})


class TurnQueue:
    def __init__(self, concurrency: int, limit: int) -> None:
        self._free = concurrency
        self._limit = limit
        self._slots_a_party = math.ceil(concurrency / 2)
        self._waiting: list[Ticket] = []  # as they came
        self._running = Counter[object]()

    def join(self, caller: Caller, log: EventLog, *, invited: bool, long: bool) -> Ticket | None:
        """Return a place in line, or None if it is full.

        Invited visitors go first, so for them only other invited visitors count towards a full line.
        """
        ticket = Ticket(caller, invited, long, log, asyncio.Event())
        ahead = [other for other in self._waiting if other.invited or not invited]
        of_its_party = [other for other in ahead if caller.party and other.caller.party == caller.party]
        is_full = len(ahead) >= self._limit or len(of_its_party) >= self._limit / 2
        if is_full and not self._may_run(ticket):
            return None
        self._waiting.append(ticket)
        self._advance()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        if ticket.admitted.is_set():
            self._free += 1
            self._running -= Counter(ticket.shares)
        else:
            self._waiting.remove(ticket)
        self._advance()

    def _may_run(self, ticket: Ticket) -> bool:
        if not self._free:
            return False
        if not ticket.caller.party:
            return True
        of_party, of_visitor, of_its_length = (self._running[share] for share in ticket.shares)
        is_one_too_long = ticket.long and of_its_length >= LONG_TURNS_A_PARTY
        return of_party < self._slots_a_party and of_visitor < TURNS_A_VISITOR and not is_one_too_long

    def _rank(self, ticket: Ticket) -> tuple[int, ...]:
        """Rank a ticket: invites first, then whoever is still there to read it, then whoever has least running."""
        rank = (not ticket.invited, ticket.log.is_abandoned)
        if not ticket.caller.party:
            return rank
        party, visitor, _ = ticket.shares
        return *rank, self._running[party], self._running[visitor]

    def _advance(self) -> None:
        """Admit every ticket that may run, lowest rank first, and tell the rest their places."""
        while True:
            ticket = min(filter(self._may_run, self._waiting), key=self._rank, default=None)
            if not ticket:
                break
            self._waiting.remove(ticket)
            self._free -= 1
            self._running.update(ticket.shares)
            ticket.admitted.set()
        for place, ticket in enumerate(sorted(self._waiting, key=self._rank), 1):
            ticket.tell(place)
