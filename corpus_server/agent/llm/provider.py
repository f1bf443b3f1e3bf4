"""The hosted model that a site uses now, its budget, and a visitor's own model for one turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.llm.budget import Budget
from corpus_server.agent.llm.judge import Judge
from corpus_server.agent.llm.judge_test import Scores
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.providers import open_visitors_model
from corpus_server.agent.llm.providers.base import Model
from corpus_server.agent.turn import Request
from corpus_server.library.library import Library


class Provider:
    def __init__(self, library: Library, budget: Budget) -> None:
        self.model: Model | None = None
        self.budget = budget
        self._library = library
        self._judge_scores = Scores(Path(library.settings.data))
        self._opened: list[Model] = []  # a turn may still be using one that has been replaced

    def use(self, model: Model | None) -> None:
        """Have this model word the answers from now on, or none. It stays open until `close`."""
        self.model = model
        if model:
            self._opened.append(model)

    async def close(self) -> None:
        while self._opened:
            await self._opened.pop().close()

    @property
    def turn_seconds(self) -> float:
        return self._library.settings.turn_seconds

    def deadline(self) -> float:
        """Return the event loop's time by which a model must have finished what it begins now."""
        return asyncio.get_running_loop().time() + self.turn_seconds

    def judge(self, meter: Meter, deadline: float) -> Judge:
        return Judge(self._library.settings.second_opinion, self._judge_scores, meter, deadline)

    def may_get_only_shared_notes(self, request: Request) -> bool:
        """Return whether the asker is the owner, who reads notes that must not be sent to a provider."""
        return request.audience.owner and not self._library.settings.send_private_notes

    @asynccontextmanager
    async def meter_for(self, turn: OpenTurn) -> AsyncIterator[Meter]:
        """Open the visitor's own model if they gave a key, and else the owner's, which is charged to the budget."""
        own_key = turn.request.own_key
        if not own_key:
            assert turn.model
            yield _meter(turn.model, self.budget, turn)
            return
        settings = self._library.settings
        chosen = settings.visitor_providers[own_key.provider]
        model = await asyncio.to_thread(open_visitors_model, settings, chosen, own_key.key)
        try:
            yield _meter(model, None, turn)
        finally:
            await model.close()


def _meter(model: Model, budget: Budget | None, turn: OpenTurn) -> Meter:
    request = turn.request
    return Meter(model, budget, request.audience.role, turn.trace, request.question, request.caller)
