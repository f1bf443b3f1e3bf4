"""The judge of one turn: whether there is one, and appeals to it."""

import asyncio
import logging
from collections.abc import Mapping, Sequence

from corpus_server.agent.grounding.check import Statement
from corpus_server.agent.llm.budget import BudgetSpentError
from corpus_server.agent.llm.judge_test import Scores
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.providers.failures import ModelError
from corpus_server.agent.llm.second_opinion import second_opinion
from corpus_server.agent.turn import Verdict
from corpus_server.settings import SecondOpinion
from corpus_server.tools.results import Excerpt

log = logging.getLogger(__name__)


class Judge:
    """The provider's model, asked in a separate call about the sentences that the check on this machine doubts.

    `is_expected` says whether an appeal is likely to be heard. It turns false if the model fails its test or a call
    fails.
    """

    def __init__(self, mode: SecondOpinion, scores: Scores, meter: Meter, deadline: float) -> None:
        """Decide whether a judge is to be expected. `deadline` is the turn's, in the event loop's time."""
        self._scores = scores
        self._meter = meter
        self._deadline = deadline
        score = scores.of(meter.model) if mode == "auto" else None
        self._needs_test = mode == "auto" and not score
        # An untested model is counted on until its first appeal, so that a turn with no doubt takes one call.
        self.is_expected = mode == "on" or self._needs_test or bool(score and score.passed)

    async def appeal(
        self, statements: Sequence[Statement], passages: Mapping[int, Excerpt], question: str, owner: str
    ) -> list[Verdict] | None:
        """Return a verdict for each statement, or None if no judge can be heard."""
        try:
            async with asyncio.timeout_at(self._deadline):
                if self._needs_test:
                    self.is_expected = (await self._scores.known_or_tested(self._meter)).passed
                    self._needs_test = False
                if not self.is_expected:
                    return None
                if not statements:
                    return []
                problems = await second_opinion(self._meter, statements, passages, question, owner)
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            cause = error if isinstance(error, ModelError | BudgetSpentError) else type(error).__name__
            log.warning("There was no second opinion: %s", cause)
            self.is_expected = self._needs_test = False
            return None
        return [_verdict(statement, problem) for statement, problem in zip(statements, problems, strict=True)]


def _verdict(statement: Statement, problem: str) -> Verdict:
    support = 0.0 if problem else 1.0
    return Verdict(statement.written.strip(), problem, support, borrows=not statement.is_cited, by="judge")
