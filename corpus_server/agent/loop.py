"""The model's loop: rounds of tool calls, a checked draft, and at most one review."""

import asyncio
from collections.abc import Callable, Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.budget import Budget
from corpus_server.agent.draft import Draft
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.grounding.check import Checker
from corpus_server.agent.model_tools import ASK_VISITOR, MODEL_TOOLS, AskVisitor, run_call
from corpus_server.agent.prompt import PromptWriter
from corpus_server.agent.providers.base import (
    MAX_OUTPUT_TOKENS,
    Model,
    ModelError,
    Session,
    ToolCall,
    ToolResult,
)
from corpus_server.agent.quotations import share
from corpus_server.agent.quoting import nearest
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Emit, Progress, Question, Request, Text, Trace, Usage, Verdict
from corpus_server.search.languages import analyse
from corpus_server.search.results import Excerpt, SearchResult
from corpus_server.search.strength import WEAK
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
        session = self._model.open(writer.write(retrieved(), weak=weak, tools=True), MODEL_TOOLS)
        for _ in range(MAX_ROUNDS - 1):
            draft, calls = await self._call(session)
            if not calls:
                break
            if asking := next((call for call in calls if call.name == ASK_VISITOR), None):
                if question := self._question(asking, draft):
                    return question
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
        draft, usage = (
            Draft(self._checker, self._evidence, self._show if streamed else lambda _: None),
            Usage(),
        )
        # Two bytes a token is generous for prose. A visitor's own text could be denser, so it counts in full.
        size = session.size()
        most = (size + len(self._request.question.encode())) // 2 + MAX_OUTPUT_TOKENS
        budget, role = self._budget, self._request.audience.role
        reservation = await asyncio.to_thread(budget.reserve, role, most) if budget else None
        self._trace.model_calls += 1
        refused = False
        try:
            calls = await session.reply(draft.feed, usage)
            draft.finish()
        except ModelError:
            refused = not draft.text
            raise
        finally:
            if not usage.total and not refused:  # the provider did not say, so it is estimated
                usage.input_tokens = size // 3
            usage.output_tokens = usage.output_tokens or len(draft.text.encode()) // 3
            self._trace.usage.input_tokens += usage.input_tokens
            self._trace.usage.output_tokens += usage.output_tokens
            self._trace.verdicts += draft.verdicts
            if budget and reservation:
                await asyncio.shield(asyncio.to_thread(budget.settle, reservation, usage.total))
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

    def _question(self, call: ToolCall, draft: Draft) -> Question | None:
        """None if its wording fails, which is then noted on the draft."""
        try:
            asked = read_arguments(call.name, call.arguments, MODEL_TOOLS)
        except ToolError as error:
            raise ModelError("a tool call was malformed") from error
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
        return Answer(content, citations, confidence, mode="model")


def _confidence(verdicts: Sequence[Verdict], cited: Sequence[Excerpt], found: SearchResult) -> float:
    """How closely the sentences keep to their passages, and how much of the question those hold."""
    support = sum(min(verdict.support / 0.8, 1) for verdict in verdicts) / len(verdicts)
    terms = frozenset(t for e in cited for t in analyse(f"{e.title} {e.heading} {e.text}", e.language).split())
    relevance = min(share(found.terms, terms) / 0.6, 1) if found.terms else 1.0
    return round(0.6 * support + 0.4 * relevance, 2)
