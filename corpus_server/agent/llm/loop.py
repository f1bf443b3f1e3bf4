"""The model's loop: rounds of tool calls, a checked draft, and a review if nothing of that can be kept."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from corpus_server.access.scope import Scope
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.grounding.check import Checker
from corpus_server.agent.intents.reaching_out import ProposeAction, proposal
from corpus_server.agent.llm.draft import Draft
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.model_tools import ENDING_TOOLS, AskVisitor, run_call, tools_for
from corpus_server.agent.llm.outcome import quotations_of, worded_answer
from corpus_server.agent.llm.prompt import PromptWriter
from corpus_server.agent.llm.providers.base import Session, ToolCall, ToolResult
from corpus_server.agent.llm.providers.failures import CutShortError, ModelError
from corpus_server.agent.llm.sentences import SentenceStream
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Emit, Progress, Question, Request, Shown, Text
from corpus_server.agent.withdrawn import gone_lines
from corpus_server.corpus.collection import Collection
from corpus_server.tools.results import WEAK, Excerpt, SearchResult
from retrieval_mcp.server import ToolError, read_arguments

if TYPE_CHECKING:
    from corpus_server.inference.networks import Entailer

log = logging.getLogger(__name__)
MAX_ROUNDS = 8
MAX_CALLS_A_ROUND = 8


class UnsupportedError(Exception):
    """Nothing of the draft or its review passed the check."""


class WithdrawnError(Exception):
    """Something that this turn has read was hidden while it ran."""


class ModelTurn:
    def __init__(
        self,
        meter: Meter,
        entailer: "Entailer | None",
        request: Request,
        tools: Toolbox,
        scope: Callable[[], Scope],
        emit: Emit,
        began_with: Collection,
    ) -> None:
        self._meter = meter
        self._request = request
        self._tools = tools
        self._scope = scope
        self._emit = emit
        self._trace = meter.trace
        self._evidence = Evidence(meter.trace)
        self._checker = Checker(self._evidence.passages, request.question, scope().owner_name, entailer)
        self._began_with = began_with
        self._drafts: list[Draft] = []
        self._written = ""  # the last reply

    async def run(self, pinned: Sequence[Excerpt], found: SearchResult) -> Answer | Question:
        model = self._meter.model
        writer = PromptWriter(model, self._request, self._scope(), self._evidence, self._trace, pinned)
        session = writer.open(found.passages, tools_for(self._request), weak=found.strength < WEAK)
        for rounds in range(1, MAX_ROUNDS + 1):
            draft, calls = await self._call(session)
            if not calls or not session.tools:
                break
            if ending := next((call for call in calls if call.name in ENDING_TOOLS), None):
                if outcome := await self._end_with(ending, draft):
                    return outcome
                break
            model.add_results(session, await self._run_tools(calls))
            if rounds == MAX_ROUNDS - 1 or session.size() > model.room:
                session = writer.open(self._evidence.freshest_first(), {})
        if draft.failures and not draft.has_substance:
            self._emit(Progress("review", "Checking the answer against the notes"))
            passages = [*draft.citations.excerpts, *self._evidence.freshest_first()]
            draft, _ = await self._call(writer.open(passages, {}, draft=self._written, failures=draft.failures))
            if draft.failures and not draft.has_substance:
                raise UnsupportedError(draft.failures[0].problem)
        if not draft.content:
            raise ModelError("the reply was empty")
        return worded_answer(draft, found)

    def quotations(self, found: SearchResult) -> Answer | None:
        """For a turn that failed: the owner's sentences that its drafts cited."""
        return next(filter(None, (quotations_of(draft, found) for draft in reversed(self._drafts))), None)

    async def _call(self, session: Session) -> tuple[Draft, list[ToolCall]]:
        """The reply is read by a task of its own, so that the model goes on writing while a sentence is checked."""
        self._ensure_visible()
        self._drafts.append(draft := Draft(self._checker, self._evidence))
        sentences: asyncio.Queue[str | None] = asyncio.Queue()
        reading = asyncio.create_task(self._read(session, sentences.put_nowait))
        reading.add_done_callback(lambda _: sentences.put_nowait(None))
        try:
            while (sentence := await sentences.get()) is not None:
                self._show(await asyncio.to_thread(draft.add, sentence))
            calls = await self._ending(reading, draft)
            self._show([] if calls else await asyncio.to_thread(draft.finish))
        finally:
            self._trace.verdicts += draft.verdicts
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
        return draft, calls

    async def _read(self, session: Session, put: Callable[[str], None]) -> list[ToolCall]:
        stream, calls, cut = SentenceStream(), [], True
        try:
            async with aclosing(self._meter.reply(session)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, ToolCall):
                        calls.append(piece)
                    else:
                        for sentence in stream.feed(piece):
                            put(sentence)
            cut = False
        finally:
            self._written = stream.text
            for sentence in stream.finish(cut=cut):
                put(sentence)
        return calls

    async def _ending(self, reading: asyncio.Task[list[ToolCall]], draft: Draft) -> list[ToolCall]:
        try:
            return await reading
        except CutShortError as error:
            if not draft.has_substance:
                raise
            log.warning("An answer is incomplete: %s", error)
            draft.cut_short = True
            return []

    def _show(self, pieces: Sequence[str]) -> None:
        self._ensure_visible()
        for piece in pieces:
            self._emit(Text(piece))

    def _ensure_visible(self) -> None:
        if self.is_withdrawn():
            raise WithdrawnError

    def is_withdrawn(self) -> bool:
        scope = self._scope()
        if scope.collection is self._began_with:
            return False
        cited = [Shown(0, one.path, "", one.quote) for exchange in self._request.history for one in exchange.citations]
        paths = self._trace.paths | {one.path for one in cited}
        return not paths <= scope.collection.notes.keys() or bool(gone_lines([*self._trace.evidence, *cited], scope))

    async def _run_tools(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        runs = (run_call(call, self._tools, self._evidence, self._emit) for call in calls[:MAX_CALLS_A_ROUND])
        refusal = f"Not run: the limit is {MAX_CALLS_A_ROUND} calls a round."
        return [
            *await asyncio.gather(*runs),
            *(ToolResult(c.id, refusal, True) for c in calls[MAX_CALLS_A_ROUND:]),
        ]

    async def _end_with(self, call: ToolCall, draft: Draft) -> Answer | Question | None:
        """None if a question's wording fails, which is then noted on the draft."""
        try:
            asked = read_arguments(call.name, call.arguments, ENDING_TOOLS)
        except ToolError as error:
            raise ModelError("a tool call was malformed") from error
        if isinstance(asked, ProposeAction):
            return proposal(asked, self._request.actions)
        assert isinstance(asked, AskVisitor)
        verdict = await asyncio.to_thread(self._checker.check_question, asked.question, asked.options)
        self._trace.verdicts.append(verdict)
        if verdict.problem:
            draft.verdicts.append(verdict)
            return None
        return Question(asked.question, asked.options)
