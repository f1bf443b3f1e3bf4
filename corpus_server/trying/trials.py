"""A model that the owner is thinking of: its trial turn, and the same questions answered with and without it."""

import asyncio
import threading

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import Audience
from corpus_server.access.tokens import new_id
from corpus_server.agent.agent import Agent
from corpus_server.agent.career.starters import starters_for
from corpus_server.agent.llm.providers import open_model
from corpus_server.agent.turn import Answer, ClarifyingQuestion, Request, Trace, Usage, ignore_events
from corpus_server.console.interview import QUESTIONS
from corpus_server.console.writing.sharing import RECRUITER
from corpus_server.inference.models import LocalModels
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.trying.trial_turn import trial_turn

COMPARED = 3  # questions that are shown answered both with and without the model
MAX_TRIED = 20  # questions; the server answers some without a model, and those show no difference


class Comparison(Struct, frozen=True):
    question: str
    quoted: Answer
    worded: Answer | ClarifyingQuestion
    usage: Usage


class Trial(Struct, frozen=True):
    id: str
    settings: Settings
    report: str
    role: str
    comparisons: list[Comparison]

    @property
    def a_question(self) -> Usage:
        """The tokens that one question takes, as the mean over the comparisons."""
        count = max(len(self.comparisons), 1)
        read = sum(comparison.usage.input_tokens for comparison in self.comparisons)
        written = sum(comparison.usage.output_tokens for comparison in self.comparisons)
        return Usage(read // count, written // count)

    @property
    def questions_a_day(self) -> int:
        return self.settings.daily_tokens // max(self.a_question.total, 1)

    def cost_of_a_day(self, price_read: float, price_written: float) -> float:
        """Return what the day's budget costs if it is all spent, at prices for a million tokens."""
        usage = self.a_question
        return self.questions_a_day * (usage.input_tokens * price_read + usage.output_tokens * price_written) / 10**6


class Trials:
    """Tries models out on a running site, one at a time."""

    def __init__(self, library: Library, agent: Agent, local: LocalModels) -> None:
        self._library = library
        self._agent = agent
        self._local = local
        self.latest: dict[str, Trial] = {}  # the last trial of each sign-in, by that sign-in's id
        self.under_way = threading.Lock()

    async def try_out(self, settings: Settings) -> Trial:
        """Try a model. The made-up turn goes first, so that no note is sent to an address that does not work."""
        report = await trial_turn(replace(settings, local_models=bool(self._local.networks)), self._local)
        role = RECRUITER if RECRUITER in self._library.roles.by_name else PUBLIC
        starters = await asyncio.to_thread(starters_for, self._library.scope(Audience(role)), {})
        model = await asyncio.to_thread(open_model, settings)
        assert model
        comparisons = []
        try:
            for question in list(dict.fromkeys([*starters, *QUESTIONS]))[:MAX_TRIED]:
                request = Request(question, Audience(role))
                trace = Trace()
                worded = await self._agent.answer_with(model, request, ignore_events, trace)
                if trace.model_calls:
                    comparisons.append(Comparison(question, await self._agent.quote(request), worded, trace.usage))
                if len(comparisons) == COMPARED:
                    break
        finally:
            await model.close()
        return Trial(new_id(), settings, report, role, comparisons)
