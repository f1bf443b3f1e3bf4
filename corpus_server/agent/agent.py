"""The one way to ask: the web chat, the command line and the evaluation all come through `Agent.answer`."""

import asyncio
import logging
from functools import partial

from msgspec.structs import replace

from corpus_server.agent import opening, recap, requirements, small_talk
from corpus_server.agent.budget import Budget, BudgetSpentError
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.loop import ModelTurn, UnsupportedError, WithdrawnError
from corpus_server.agent.providers.base import Model, ModelError
from corpus_server.agent.quoting import answer_by_quoting
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Card, Emit, Progress, Question, Request, Text, Trace
from corpus_server.search.library import Library
from corpus_server.search.results import SearchResult
from corpus_server.search.sandbox import Sandbox
from retrieval_mcp.cards import HITS

log = logging.getLogger(__name__)


class Agent:
    def __init__(self, library: Library, sandbox: Sandbox, model: Model | None, budget: Budget, seconds: float) -> None:
        self._library = library
        self._sandbox = sandbox
        self._model = model
        self._budget = budget
        self._seconds = seconds

    async def answer(self, request: Request, emit: Emit, trace: Trace) -> Answer | Question:
        scope = self._library.scope(request.audience)
        reading = scope.collection.get(request.about) if request.about else None
        request = replace(request, question=request.question.strip(), about=reading.path if reading else "")
        tools = Toolbox(self._sandbox, request.audience, trace)
        trace.role_hash = scope.role.digest
        if recap.is_asked_for(request.question):
            return _shown(recap.recap(request.history), emit)
        emit(Progress("search", "Searching the notes"))
        if wanted := requirements.requirements_in(request.question):
            return _shown(await requirements.answer_requirements(wanted, tools), emit)
        talk = small_talk.kind_of(request.question)
        if talk == "topics":
            return _shown(await small_talk.reply(talk, tools, scope), emit)
        if self._model:
            return await self._with_model(self._model, request, tools, emit, trace)
        return _shown(await self._quote(request, tools, emit, trace), emit)

    async def _with_model(
        self, model: Model, request: Request, tools: Toolbox, emit: Emit, trace: Trace
    ) -> Answer | Question:
        scope = partial(self._library.scope, request.audience)
        pinned, found = await asyncio.gather(opening.pinned(tools, scope()), _search(request, tools, emit))
        emit(Progress("write", "Writing"))
        try:
            async with asyncio.timeout(self._seconds):
                return await ModelTurn(model, self._budget, request, tools, scope, emit, trace).run(pinned, found)
        except WithdrawnError:
            trace.paths.clear()
            return replace(await self._quote(replace(request, history=()), tools, emit, trace), fallback="changed")
        except BudgetSpentError as error:
            reason, cause = "budget", str(error)
        except UnsupportedError as error:
            reason, cause = "unsupported", f"the model's answer failed the check twice ({error})"
        except TimeoutError:
            reason, cause = "provider", f"the model did not finish within {self._seconds:g} s"
        except ModelError as error:
            reason, cause = "provider", str(error)
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            reason, cause = (
                "provider",
                f"the connection or its reply failed: {type(error).__name__}: {error!s:.200}",
            )
        log.warning("Answered by quoting: %s", cause)
        still_visible = trace.paths <= scope().collection.notes.keys()
        return replace(
            await self._quote(request, tools, emit, trace, found if still_visible else None), fallback=reason
        )

    async def _quote(
        self, request: Request, tools: Toolbox, emit: Emit, trace: Trace, found: SearchResult | None = None
    ) -> Answer:
        if (talk := small_talk.kind_of(request.question)) and talk != "topics":
            return await small_talk.reply(talk, tools, self._library.scope(request.audience))
        found = found or await _search(request, tools, emit)
        if not trace.evidence:
            Evidence(trace).add(found.passages)
        follow_up = bool(opening.follow_up_context(request))
        return await asyncio.to_thread(answer_by_quoting, request, found, follow_up=follow_up)


async def _search(request: Request, tools: Toolbox, emit: Emit) -> SearchResult:
    found = await opening.search(tools, request)
    if found.hits:
        emit(Card(HITS, {"hits": found.hits}))
    return found


def _shown(answer: Answer, emit: Emit) -> Answer:
    emit(Text(answer.content))
    return answer
