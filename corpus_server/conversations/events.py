"""A turn appends to its log, and any number of streams follow it. That is what makes them resumable."""

import asyncio
from collections.abc import AsyncIterator, Iterable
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

    def next(self, name: str, data: object) -> Event:
        return Event(len(self.events) + 1, name, msgspec.to_builtins(data))

    def append(self, event: Event) -> None:
        self.events.append(event)
        self._grew.set()
        self._grew = asyncio.Event()

    def add(self, name: str, data: object) -> None:
        self.append(self.next(name, data))

    async def follow(self, after: int = 0) -> AsyncIterator[Event]:
        position = 0
        while True:
            while position == len(self.events):
                await self._grew.wait()
            event = self.events[position]
            position += 1
            if event.id > after:
                yield event
            if event.name in CLOSING:
                return
