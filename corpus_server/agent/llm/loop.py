"""The model's loop: rounds of tool calls, a checked draft, and at most one review."""

import asyncio
from collections.abc import Callable, Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.grounding.check import Checker
from corpus_server.agent.intents.reaching_out import ProposeAction, proposal
from corpus_server.agent.llm.budget import Budget
from corpus_server.agent.llm.draft import Draft
from corpus_server.agent.llm.metering import metered_reply
from corpus_server.agent.llm.model_tools import ENDING_TOOLS, AskVisitor, run_call, tools_for
from corpus_server.agent.llm.prompt import PromptWriter
from corpus_server.agent.llm.providers.base import (
    Model,
    ModelError,
    Session,
    ToolCall,
    ToolResult,
)
from corpus_server.agent.quoting.answer import nearest
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Emit, Progress, Question, Request, Text, Trace, Verdict
from corpus_server.index.languages import analyse
from corpus_server.tools.results import WEAK, Excerpt, SearchResult, share
from retrieval_mcp.server import ToolError, read_arguments

MAX_ROUNDS = 8
MAX_CALLS_A_ROUND = 8


class UnsupportedError(Exception):
    """The draft and its review both failed the check."""


class WithdrawnError(Exception):
    """A note that this turn has read was hidden while it ran."""


class ModelTurn:
    def __init__(
        self,
        model: Model,
        budget: Budget | None,
        request: Request,
        tools: Toolbox,
        scope: Callable[[], Scope],
        emit: Emit,
        trace: Trace,
    ) -> None:
        self._model = model
        self._budget = budget
        self._request = request
        self._tools = tools
        self._scope = scope
        self._emit = emit
        self._trace = trace
        self._evidence = Evidence(trace)
        self._checker = Checker(self._evidence.passages, request.question, scope().owner_name)

    async def run(self, pinned: Sequence[Excerpt], found: SearchResult) -> Answer | Question:
        evidence, weak = self._evidence, found.strength < WEAK
        fixed = evidence.add(pinned)
        writer = PromptWriter(self._request, self._scope(), evidence.render(fixed), self._trace)

        def retrieved() -> str:
            return evidence.render(n for n in evidence.passages if n not in fixed)

        evidence.add(found.passages)
        session = self._model.open(writer.write(retrieved(), weak=weak, tools=True), tools_for(self._request))
        for _ in range(MAX_ROUNDS - 1):
            draft, calls = await self._call(session)
            if not calls:
                break
            if ending := next((call for call in calls if call.name in ENDING_TOOLS), None):
                if outcome := self._end_with(ending, draft):
                    return outcome
                break
            session.add_results(await self._run_tools(calls))
        else:
            draft, _ = await self._call(self._model.open(writer.write(retrieved(), weak=False, tools=False), {}))
        if failures := draft.failures:
            self._emit(Progress("review", "Checking the answer against the notes"))
            review = writer.write(retrieved(), weak=False, tools=False, draft=draft.text, failures=failures)
            draft, _ = await self._call(self._model.open(review, {}), streamed=False)
            if draft.failures:
                raise UnsupportedError(draft.failures[0].problem)
        if not draft.passed.strip():
            raise ModelError("the reply was empty")
        return self._answer(draft, found)

    async def _call(self, session: Session, *, streamed: bool = True) -> tuple[Draft, list[ToolCall]]:
        """A review is not streamed, since part of the draft that it replaces may already be shown."""
        self._ensure_visible()
        draft = Draft(self._checker, self._evidence, self._show if streamed else lambda _: None)
        role, question = self._request.audience.role, self._request.question
        try:
            calls = await metered_reply(session, draft.feed, self._budget, role, self._trace, question)
            draft.finish()
        finally:
            self._trace.verdicts += draft.verdicts
        self._ensure_visible()
        return draft, calls

    def _show(self, text: str) -> None:
        self._ensure_visible()
        self._emit(Text(text))

    def _ensure_visible(self) -> None:
        cited = {citation.path for exchange in self._request.history for citation in exchange.citations}
        notes = self._scope().collection.notes
        if not all(path in notes for path in self._trace.paths | cited):
            raise WithdrawnError

    async def _run_tools(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        runs = (run_call(call, self._tools, self._evidence, self._emit) for call in calls[:MAX_CALLS_A_ROUND])
        refusal = f"Not run: the limit is {MAX_CALLS_A_ROUND} calls a round."
        return [
            *await asyncio.gather(*runs),
            *(ToolResult(c.id, refusal, True) for c in calls[MAX_CALLS_A_ROUND:]),
        ]

    def _end_with(self, call: ToolCall, draft: Draft) -> Answer | Question | None:
        """None if a question's wording fails, which is then noted on the draft."""
        try:
            asked = read_arguments(call.name, call.arguments, ENDING_TOOLS)
        except ToolError as error:
            raise ModelError("a tool call was malformed") from error
        if isinstance(asked, ProposeAction):
            return proposal(asked.action, self._request.actions)
        assert isinstance(asked, AskVisitor)
        verdict = self._checker.check_question(asked.question, asked.options)
        self._trace.verdicts.append(verdict)
        if verdict.problem:
            draft.verdicts.append(verdict)
            return None
        return Question(asked.question, asked.options)

    def _answer(self, draft: Draft, found: SearchResult) -> Answer:
        content, citations = draft.passed.strip(), draft.citations.listed()
        if not citations and any(verdict.disclaims for verdict in draft.verdicts):
            return Answer(content, confidence=0.0, abstained=True, mode="model", nearest=nearest(found))
        confidence = _confidence(draft.verdicts, draft.citations.excerpts, found) if citations else 1.0
        return Answer(content, citations, confidence, mode="model", borrows=any(one.borrows for one in draft.verdicts))


def _confidence(verdicts: Sequence[Verdict], cited: Sequence[Excerpt], found: SearchResult) -> float:
    """How closely the sentences keep to their passages, and how much of the question those hold."""
    support = sum(min(verdict.support / 0.8, 1) for verdict in verdicts) / len(verdicts)
    terms = frozenset(t for e in cited for t in analyse(f"{e.title} {e.heading} {e.text}", e.language).split())
    relevance = min(share(found.terms, terms) / 0.6, 1) if found.terms else 1.0
    return round(0.6 * support + 0.4 * relevance, 2)
