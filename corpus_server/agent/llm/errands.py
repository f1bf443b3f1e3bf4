"""What the owner has the provider's model do, outside any conversation."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from corpus_server.access.scope import OWNER
from corpus_server.access.shares import Caller
from corpus_server.agent.career.proposal import proposed_rows
from corpus_server.agent.llm.fallback import fallback_for
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.preparing import offers_for
from corpus_server.agent.llm.prompt import summary_prompt
from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.turn import Trace
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.prepared.offered import Offered
from corpus_server.profile.confirmed import Row
from corpus_server.profile.pages import kind_of

log = logging.getLogger(__name__)
T = TypeVar("T")
MAX_SUMMARY_CHARACTERS = 1000
SUMMARY_ROOM_DIVISOR = 4  # a summary is made from the end of the text, up to a quarter of the model's room
TASK_SECONDS = 180
SUMMARIES = Caller("summaries", invited=True)  # a flood of messages gets one party's share of the budget


class Errands:
    def __init__(self, provider: Provider, library: Library) -> None:
        self._provider = provider
        self._library = library

    async def summarise(self, text: str, role: str) -> str:
        """Return a summary for the owner's inbox, never for a visitor. It is empty if no model can make one."""
        model = self._provider.model
        if not model:
            return ""
        meter = Meter(model, self._provider.budget, role, Trace(), text, SUMMARIES)
        try:
            async with asyncio.timeout(self._provider.turn_seconds):
                prompt = summary_prompt(text[-model.room // SUMMARY_ROOM_DIVISOR :])
                summary = await meter.text(model.open(prompt, {}))
        except Exception as error:
            log.info("A message has no summary: %s", type(error).__name__)
            return ""
        return " ".join(summary.split())[:MAX_SUMMARY_CHARACTERS]

    async def read_cv(self, note: Note) -> list[Row]:
        """Return the entries that the model finds in a CV."""
        try:
            return await self._run(partial(proposed_rows, note))
        except AskmeError as error:
            raise AskmeError(f"The model proposed nothing: {error}") from error

    async def prepare(self, view: Note) -> list[Offered]:
        """Return the answers that the model finds in one view of a note."""
        kind = kind_of(view, self._library.wall.identity)
        return await self._run(partial(offers_for, view, kind))

    async def _run(self, task: Callable[[Meter], Awaitable[T]]) -> T:
        model = self._provider.model
        if not model:
            raise AskmeError("no provider is set.")
        try:
            async with asyncio.timeout(TASK_SECONDS):
                return await task(Meter(model, self._provider.budget, OWNER.role, Trace(), ""))
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            raise AskmeError(f"{fallback_for(error, TASK_SECONDS).cause}.") from error
