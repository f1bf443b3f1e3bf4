"""The one way to ask: the web chat, the command line and the evaluation all come through `Agent.answer`."""

import asyncio
import logging
from functools import partial

from msgspec.structs import replace
from opentelemetry import trace as tracing

from corpus_server.agent import opening
from corpus_server.agent.career import job_description, requirements
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.intents import reaching_out, recap, small_talk
from corpus_server.agent.llm.budget import Budget, BudgetSpentError
from corpus_server.agent.llm.loop import ModelTurn, UnsupportedError, WithdrawnError
from corpus_server.agent.llm.metering import metered_reply
from corpus_server.agent.llm.prompt import summary_prompt
from corpus_server.agent.llm.providers import connect
from corpus_server.agent.llm.providers.base import Model, ModelError
from corpus_server.agent.quoting.answer import answer_by_quoting
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Card, Emit, Progress, Question, Request, Text, Trace
from corpus_server.index.library import Library
from corpus_server.settings import Settings
from corpus_server.tools.results import SearchResult
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.cards import HITS

log = logging.getLogger(__name__)
_tracer = tracing.get_tracer("askme")


class Agent:
    def __init__(
        self, settings: Settings, library: Library, sandbox: Sandbox, model: Model | None, budget: Budget
    ) -> None:
        self._settings = settings
        self._library = library
        self._sandbox = sandbox
        self._model = model
        self._budget = budget

    async def answer(self, request: Request, emit: Emit, trace: Trace) -> Answer | Question:
        scope = await asyncio.to_thread(self._library.scope, request.audience)
        reading = scope.collection.get(request.about) if request.about else None
        request = replace(request, question=request.question.strip(), about=reading.path if reading else "")
        trace.role_hash = scope.role.digest
        with _tracer.start_as_current_span("turn", attributes={"askme.role": scope.role.name}):
            tools = Toolbox(self._sandbox, request.audience, trace)
            if not (answer := await self._without_wording(request, tools, emit)):
                if request.own_key:
                    chosen = self._settings.visitor_providers[request.own_key.provider]
                    own = await asyncio.to_thread(
                        connect, chosen.provider, chosen.model, request.own_key.key, chosen.base_url
                    )
                    try:
                        return await self._with_model(own, request, tools, emit, trace)
                    finally:
                        await own.close()
                if self._model:
                    return await self._with_model(self._model, request, tools, emit, trace)
                answer = await self._quote(request, tools, emit, trace)
            emit(Text(answer.content))
            return answer

    async def summarise(self, text: str, role: str) -> str:
        """For the owner's inbox, never for a visitor. Empty if no model can."""
        pieces: list[str] = []
        if self._model:
            try:
                async with asyncio.timeout(self._settings.turn_seconds):
                    session = self._model.open(summary_prompt(text), {})
                    await metered_reply(session, pieces.append, self._budget, role, Trace(), text)
            except Exception as error:
                log.info("A message has no summary: %s", type(error).__name__)
                return ""
        return " ".join("".join(pieces).split())[:1000]

    async def _without_wording(self, request: Request, tools: Toolbox, emit: Emit) -> Answer | None:
        """The kinds of question that the server answers itself, whichever the provider."""
        if recap.is_asked_for(request.question):
            return recap.recap(request.history)
        if request.actions and (wish := reaching_out.wished_for(request.question)):
            return reaching_out.proposal(wish, request.actions)
        emit(Progress("search", "Searching the notes"))
        if wanted := job_description.requirements_in(request.question):
            return await requirements.answer_requirements(wanted, tools)
        if small_talk.kind_of(request.question) == "topics":
            return await small_talk.reply("topics", tools, self._library.scope(request.audience))
        return None

    async def _with_model(
        self, model: Model, request: Request, tools: Toolbox, emit: Emit, trace: Trace
    ) -> Answer | Question:
        scope = partial(self._library.scope, request.audience)
        pinned, found = await asyncio.gather(opening.pinned(tools, scope()), _search(request, tools, emit))
        emit(Progress("write", "Writing"))
        turn = ModelTurn(model, None if request.own_key else self._budget, request, tools, scope, emit, trace)
        try:
            async with asyncio.timeout(self._settings.turn_seconds):
                return await turn.run(pinned, found)
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            reason, cause = _why_quoted(error, self._settings.turn_seconds)
        if request.own_key and reason == "provider":
            reason, cause = "own_key", "a visitor's own key did not work"
        log.warning("Answered by quoting: %s", cause)
        if trace.paths <= scope().collection.notes.keys():
            return replace(await self._quote(request, tools, emit, trace, found), fallback=reason)
        return replace(await self._quote(replace(request, history=()), tools, emit, trace), fallback=reason)

    async def _quote(
        self, request: Request, tools: Toolbox, emit: Emit, trace: Trace, found: SearchResult | None = None
    ) -> Answer:
        if talk := small_talk.kind_of(request.question):
            return await small_talk.reply(talk, tools, self._library.scope(request.audience))
        found = found or await _search(request, tools, emit)
        if not trace.evidence:
            Evidence(trace).add(found.passages)
        return answer_by_quoting(request, found, follow_up=bool(opening.follow_up_context(request)))


def _why_quoted(error: Exception, seconds: float) -> tuple[str, str]:
    """For the visitor, and for the owner's log."""
    match error:
        case WithdrawnError():
            return "changed", "a note was hidden during the turn"
        case BudgetSpentError():
            return "budget", str(error)
        case UnsupportedError():
            return "unsupported", f"the model's answer failed the check twice ({error})"
        case TimeoutError():
            return "provider", f"the model did not finish within {seconds:g} s"
        case ModelError():
            return "provider", str(error)
    return "provider", f"the connection or its reply failed: {type(error).__name__}: {error!s:.200}"


async def _search(request: Request, tools: Toolbox, emit: Emit) -> SearchResult:
    found = await opening.search(tools, request)
    if found.hits:
        emit(Card(HITS, {"hits": found.hits}))
    return found
