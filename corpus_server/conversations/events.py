"""A turn appends to its log, and any number of streams follow it. That is what makes them resumable."""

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
        self._followers: int | None = None  # until the first comes

    @property
    def is_abandoned(self) -> bool:
        return self._followers == 0

    def next(self, name: str, data: object) -> Event:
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
