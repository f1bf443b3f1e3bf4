"""The model's loop: rounds of tool calls, a checked draft, an appeal of its doubts, and one rewrite of what fails."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.agent.evidence import Citations, Evidence
from corpus_server.agent.grounding import forms
from corpus_server.agent.grounding.check import Checker, Statement
from corpus_server.agent.intents.reaching_out import ProposeAction, proposal
from corpus_server.agent.llm.draft import Checked, Draft
from corpus_server.agent.llm.judge import Judge
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.model_tools import ENDING_TOOLS, AskVisitor, run_calls, tools_for
from corpus_server.agent.llm.omissions import remainder_of
from corpus_server.agent.llm.outcome import Outcome, as_pieces
from corpus_server.agent.llm.prompt import Briefing, PromptWriter, ReviewPrompt
from corpus_server.agent.llm.providers.base import Session, ToolCall
from corpus_server.agent.llm.providers.failures import CutShortError, ModelError
from corpus_server.agent.llm.sentences import SentenceStream
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, ClarifyingQuestion, Emit, Progress, Request, Shown, Text, Verdict
from corpus_server.agent.withdrawn import gone_lines
from corpus_server.corpus.collection import Collection
from corpus_server.tools.results import WEAK
from retrieval_mcp.server import ToolError, read_arguments

if TYPE_CHECKING:
    from corpus_server.inference.networks import Entailer

log = logging.getLogger(__name__)
MAX_ROUNDS = 8
PASSAGES_FOR_A_QUESTION = 12  # those against which a question to the visitor is judged


class UnsupportedError(Exception):
    """What passed the check is no answer, or would mislead without the rest."""


class WithdrawnError(Exception):
    """Something that this turn has read was hidden while it ran."""


class Helpers(Struct, frozen=True):
    """What a turn works with."""

    meter: Meter
    judge: Judge
    entailer: "Entailer | None"
    tools: Toolbox
    scope: Callable[[], Scope]
    emit: Emit
    deadline: float  # in the event loop's time


class ModelTurn:
    """One turn that a model words, from the first prompt to the checked answer."""

    def __init__(self, helpers: Helpers, request: Request, briefing: Briefing, began_with: Collection) -> None:
        self._meter = helpers.meter
        self._judge = helpers.judge
        self._tools = helpers.tools
        self._scope = helpers.scope
        self._emit = helpers.emit
        self._deadline = helpers.deadline
        self._request = request
        self._briefing = briefing
        self._began_with = began_with
        self._trace = helpers.meter.trace
        self._owner = helpers.scope().owner_name
        self._evidence = Evidence(self._trace, request.barred)
        self._evidence.rate(briefing.found.passages, briefing.found.strength)
        self._checker = Checker(self._evidence.passages, request.question, self._owner, helpers.entailer)
        self._writer = PromptWriter(self._meter.model, request, helpers.scope(), self._evidence, self._trace, briefing)
        self._outcome = Outcome(self._evidence, request.question, briefing.found, briefing.is_small_talk)
        self._drafts: list[Draft] = []
        self._shown: list[str] = []  # the pieces of the answer that the visitor has been sent

    async def run(self) -> Answer | ClarifyingQuestion:
        """Have the model write a draft, appeal the check's doubts, rewrite once if that is worth it, and conclude."""
        try:
            async with asyncio.timeout_at(self._deadline):
                draft, ending = await self._write()
            if ending:
                outcome = await self._end_with(ending, draft)
                if outcome:
                    return outcome
            await self._appeal(draft)
            if self._is_worth_rewriting(draft):
                draft = await self._rewritten(draft)
            return await self._conclude(draft)
        finally:
            for attempt in self._drafts:
                self._trace.verdicts += attempt.verdicts

    def quotations(self) -> Answer | None:
        """Return the owner's sentences that the drafts cited, for a turn that has failed."""
        return next(filter(None, map(self._outcome.quotations, reversed(self._drafts))), None)

    @property
    def wrote_code(self) -> bool:
        sentences = chain.from_iterable(draft.sentences for draft in self._drafts)
        return any(sentence.statement.is_code for sentence in sentences)

    def is_withdrawn(self) -> bool:
        """Return whether anything that this turn has read can no longer be read by its visitor."""
        scope = self._scope()
        if scope.collection is self._began_with:
            return False
        cited = []
        for exchange in self._request.history:
            for citation in exchange.citations:
                cited.append(Shown(0, citation.path, "", citation.quote))
        paths = self._trace.paths | {shown.path for shown in cited}
        return not paths <= scope.collection.notes.keys() or bool(gone_lines([*self._trace.evidence, *cited], scope))

    async def _write(self) -> tuple[Draft, ToolCall | None]:
        """Run rounds of tools until the model answers, or calls a tool that ends the turn."""
        model = self._meter.model
        found = self._briefing.found
        translates = self._judge.is_expected
        tools = tools_for(self._request)
        session = self._writer.open(found.passages, tools, translates=translates, weak=found.strength < WEAK)
        rounds = 0
        while True:
            rounds += 1
            draft = Draft(self._checker, self._evidence.passages)
            self._shown = []
            calls = await self._call(session, draft, streaming=True)
            if not calls or not session.tools:
                return draft, None
            for call in calls:
                if call.name in ENDING_TOOLS:
                    return draft, call
            model.add_results(session, await run_calls(calls, self._tools, self._evidence, self._emit))
            # Out of rounds or of room: begin again with the passages so far and no tools, so that it must answer.
            if rounds == MAX_ROUNDS - 1 or session.size() > model.room:
                session = self._writer.open(self._evidence.freshest_first(), {}, translates=translates)

    async def _appeal(self, draft: Draft) -> None:
        """Put every sentence that is not settled to the judge, in one call. With no judge, each keeps its verdict."""
        unsettled = draft.unsettled
        if self._judge.is_expected and (unsettled or draft.failures):
            self._emit(Progress("review", "Checking the answer against the notes"))
            verdicts = await self._ask_judge([sentence.statement for sentence in unsettled])
            for sentence, verdict in zip(unsettled, verdicts or (), strict=False):
                sentence.verdict = verdict

    async def _ask_judge(self, statements: Sequence[Statement]) -> list[Verdict] | None:
        self._ensure_visible()
        return await self._judge.appeal(statements, self._evidence.passages, self._request.question, self._owner)

    def _is_worth_rewriting(self, draft: Draft) -> bool:
        """Return whether to ask for a rewrite.

        With no judge most doubts are mistaken, and a rewrite would meet the same doubts. So it is then asked for only
        if what is left of the draft cannot stand.
        """
        if not draft.failures:
            return False
        return self._judge.is_expected or not (remainder_of(draft.sentences).can_stand or self._briefing.is_small_talk)

    async def _rewritten(self, draft: Draft) -> Draft:
        """Show the sentences before the first failure, and have the model write the rest again.

        Return the rewrite, or the old draft if the rewrite is worse.
        """
        shown = draft.ready(before_an_appeal=False)
        self._show(as_pieces(shown, Citations(self._evidence)))
        self._emit(Progress("review", "Correcting the answer"))
        review = ReviewPrompt(_joined(shown), _joined(draft.sentences[len(shown) :]), draft.failures)
        passages = self._evidence.passages
        cited = []
        for sentence in draft.sentences:
            for passage in sentence.statement.passages:
                if passage in passages:
                    cited.append(passages[passage])
        best_first = [*cited, *self._evidence.freshest_first()]
        before = remainder_of(draft.sentences)
        rewrite = Draft(self._checker, passages, shown)
        try:
            session = self._writer.open(best_first, {}, translates=self._judge.is_expected, review=review)
            async with asyncio.timeout_at(self._deadline):
                await self._call(session, rewrite, streaming=False)
        except WithdrawnError:
            raise
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            if not before.can_stand:
                raise
            log.warning("An answer was not rewritten: %s", type(error).__name__)
            return draft
        rewrite.take_verdicts_of(draft)
        await self._appeal(rewrite)
        after = remainder_of(rewrite.sentences)
        if not before.can_stand:
            return rewrite if rewrite.verdicts else draft
        adds_a_claim = any(sentence.statement.is_cited for sentence in after.kept[len(shown) :])
        is_no_worse = after.can_stand and adds_a_claim and len(after.passages) >= len(before.passages)
        return rewrite if is_no_worse else draft

    async def _conclude(self, draft: Draft) -> Answer:
        """Return the answer that the passing sentences make, and send the rest of it. Raise if they make none."""
        if not draft.sentences:
            raise ModelError("the reply was empty")
        left = remainder_of(draft.sentences)
        if not left.can_stand:
            raise UnsupportedError(left.lost[0].verdict.problem)
        answer, pieces = await asyncio.to_thread(self._outcome.worded, left, cut_short=draft.cut_short)
        self._show(pieces)
        return answer

    async def _call(self, session: Session, draft: Draft, *, streaming: bool) -> list[ToolCall]:
        """Call the model, check its sentences as they come, and return its tool calls.

        The reply is read by a task of its own, so that the model goes on writing while a sentence is checked.
        """
        self._ensure_visible()
        self._drafts.append(draft)
        sentences: asyncio.Queue[str | None] = asyncio.Queue()
        reading = asyncio.create_task(self._read(session, sentences.put_nowait))
        reading.add_done_callback(lambda _: sentences.put_nowait(None))
        try:
            while True:
                sentence = await sentences.get()
                if sentence is None:
                    break
                await asyncio.to_thread(draft.add, sentence)
                if streaming:
                    ready = draft.ready(before_an_appeal=self._judge.is_expected)
                    self._show(as_pieces(ready, Citations(self._evidence)))
            calls = await self._calls_once_read(reading, draft)
            if not (calls and session.tools):
                await asyncio.to_thread(draft.finish)
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
        return calls

    async def _read(self, session: Session, put: Callable[[str], None]) -> list[ToolCall]:
        """Read the model's reply, hand each whole sentence to `put`, and return the tool calls."""
        stream = SentenceStream()
        calls = []
        cut = True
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
            for sentence in stream.finish(cut=cut):
                put(sentence)
        return calls

    async def _calls_once_read(self, reading: asyncio.Task[list[ToolCall]], draft: Draft) -> list[ToolCall]:
        """Wait for a reply's end, and return its tool calls. One that is cut short is kept if it has cited anything."""
        try:
            return await reading
        except CutShortError as error:
            if not any(sentence.statement.is_cited for sentence in draft.sentences):
                raise
            log.warning("An answer is incomplete: %s", error)
            draft.cut_short = True
            return []

    def _show(self, pieces: Sequence[str]) -> None:
        """Send what the visitor has not had of the answer so far. A sent piece may have gained a line break."""
        self._ensure_visible()
        for position, piece in enumerate(pieces):
            sent = self._shown[position] if position < len(self._shown) else ""
            if piece != sent:
                self._emit(Text(piece.removeprefix(sent)))
        self._shown = list(pieces)

    def _ensure_visible(self) -> None:
        if self.is_withdrawn():
            raise WithdrawnError

    async def _end_with(self, call: ToolCall, draft: Draft) -> Answer | ClarifyingQuestion | None:
        """Return the proposal or the question to the visitor that a tool call asks for.

        Return None if the question fails the check. The draft then holds only that failed question.
        """
        try:
            asked = read_arguments(call.name, call.arguments, ENDING_TOOLS)
        except ToolError as error:
            raise ModelError("a tool call was malformed") from error
        if isinstance(asked, ProposeAction):
            return proposal(asked, self._request.actions)
        assert isinstance(asked, AskVisitor)
        excerpts = [excerpt for excerpt in self._evidence.freshest_first() if not excerpt.verbatim]
        passages = tuple(map(self._evidence.number_of, excerpts[:PASSAGES_FOR_A_QUESTION]))
        verdict = await asyncio.to_thread(self._checker.check_question, asked.question, asked.options, passages)
        statement = Statement(verdict.sentence, passages=passages)
        if not verdict.settled:
            verdicts = await self._ask_judge([statement])
            if verdicts:
                verdict = verdicts[0]
        draft.sentences = [Checked(statement, verdict)]
        if not verdict.problem:
            return ClarifyingQuestion(asked.question, asked.options)
        if self._checker.are_names(asked.options):
            return ClarifyingQuestion(forms.WHICH, asked.options)
        return None


def _joined(sentences: Sequence[Checked]) -> str:
    return "".join(sentence.statement.written for sentence in sentences).strip()
