"""A turn appends to its log, and any number of streams follow it. A stream that is cut off can thus resume."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct

CLOSING = ("answer", "question", "error")


class Event(Struct, frozen=True):
    id: int
    name: str
    data: dict[str, Any]


class EventLog:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events = list(events)
        self._grew = asyncio.Event()
        self._followers: int | None = None  # how many streams follow it, or None if none ever has

    @property
    def is_abandoned(self) -> bool:
        """Whether every stream that followed it has gone."""
        return self._followers == 0

    def next(self, name: str, data: object) -> Event:
        """Return an event with the next id, without appending it."""
        return Event(len(self.events) + 1, name, msgspec.to_builtins(data))

    def append(self, event: Event) -> None:
        self.events.append(event)
        self._grew.set()
        self._grew = asyncio.Event()

    def add(self, name: str, data: object) -> None:
        self.append(self.next(name, data))

    async def follow(self, after: int = 0) -> AsyncIterator[Event]:
        """Yield the events after a given id, waiting for each, up to the one that closes the turn."""
        self._followers = (self._followers or 0) + 1
        try:
            for position in count():
                while position == len(self.events):
                    await self._grew.wait()
                event = self.events[position]
                if event.id > after:
                    yield event
                if event.name in CLOSING:
                    return
        finally:
            self._followers -= 1
