"""The one way to ask: the web chat, the command line and the evaluation all come through `Agent.answer`."""

import asyncio
import copy
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace
from opentelemetry import trace as tracing

from corpus_server.access.scope import OWNER, SHARED, Audience, Scope
from corpus_server.access.shares import Caller
from corpus_server.agent import corrected, opening
from corpus_server.agent.career.answers import answer_from
from corpus_server.agent.career.proposal import proposed_rows
from corpus_server.agent.career.questions import Asked, understand
from corpus_server.agent.career.spans import stated_span, subject_of_a_span
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.fit.advert import Advert, read_advert
from corpus_server.agent.fit.judging import Judging
from corpus_server.agent.fit.report import report
from corpus_server.agent.intents import listings, reaching_out, recap, small_talk
from corpus_server.agent.intents.labels import Wish, wish_in
from corpus_server.agent.intents.routing import Intent, Router, without_greeting
from corpus_server.agent.llm.background import background_of
from corpus_server.agent.llm.budget import Budget, BudgetSpentError
from corpus_server.agent.llm.judge import Judge
from corpus_server.agent.llm.judge_test import Scores
from corpus_server.agent.llm.loop import Helpers, ModelTurn, UnsupportedError, WithdrawnError
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.preparing import offers_for
from corpus_server.agent.llm.prompt import Briefing, summary_prompt
from corpus_server.agent.llm.providers import open_visitors_model
from corpus_server.agent.llm.providers.base import Model
from corpus_server.agent.llm.providers.failures import ModelError, StatusError
from corpus_server.agent.other_language import has_unspaced_notes, language_notice
from corpus_server.agent.private import rests_on_private_words, with_shared_history
from corpus_server.agent.quoting.answer import answer_by_quoting, gist, more, quoted, written_answer
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Card, Emit, OwnKey, Progress, Question, Request, Text, Trace
from corpus_server.corpus.note import Note
from corpus_server.corrections.rulings import Ruling, Rulings
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.inference.models import LocalModels
from corpus_server.prepared.offered import Offered
from corpus_server.profile.confirmed import Row
from corpus_server.profile.pages import kind_of
from corpus_server.profile.profile import profile_of
from corpus_server.search.answers.same_question import terms_of
from corpus_server.search.answers.subject import asks_for_a_story
from corpus_server.search.answers.written import is_an_answer
from corpus_server.settings import Settings
from corpus_server.tools.results import Excerpt, SearchResult
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.cards import HITS

log = logging.getLogger(__name__)
MAX_SUMMARY_CHARACTERS = 1000
T = TypeVar("T")
TASK_SECONDS = 180
WORDS_OF_A_FOLLOW_UP = 2  # telling ones; a question with more says itself what it is about
FIT_IS_OFF = "I don't compare job adverts with my notes here. You can ask about any one requirement."
SUMMARIES = Caller("summaries", invited=True)  # a flood of messages gets one party's share of the budget
STANDING_ADVERTS = "pages"  # the party whose share they take
_tracer = tracing.get_tracer("askme")


class _Turn(Struct, frozen=True):
    request: Request
    intent: Intent
    tools: Toolbox
    emit: Emit
    trace: Trace
    ruling: Ruling


class Agent:
    def __init__(
        self,
        settings: Settings,
        library: Library,
        sandbox: Sandbox,
        router: Router,
        local: LocalModels,
        model: Model | None,
        budget: Budget,
        rulings: Rulings,
    ) -> None:
        self._rulings = rulings
        self._settings = settings
        self._library = library
        self._sandbox = sandbox
        self._router = router
        self._local = local
        self._model = model
        self._budget = budget
        self._judge_scores = Scores(Path(settings.data))
        self._opened = [model] if model else []  # a turn may still be using one that has been replaced

    def use(self, model: Model | None) -> None:
        """Have this model word the answers from now on, or none. It is closed with the agent."""
        self._model = model
        if model:
            self._opened.append(model)

    def trying(self, model: Model) -> "Agent":
        """Return an agent like this one but for its model, which the caller closes."""
        other = copy.copy(self)
        other._model = model
        return other

    async def close(self) -> None:
        while self._opened:
            await self._opened.pop().close()

    async def answer(self, request: Request, emit: Emit, trace: Trace) -> Answer | Question:
        scope, request, intent = await asyncio.to_thread(self._understood, request)
        ruling = await self._ruling_on(request, scope)
        request = replace(request, barred=ruling.barred)
        trace.role_hash = scope.role.digest
        with _tracer.start_as_current_span("turn", attributes={"askme.role": scope.role.name}):
            tools = Toolbox(self._sandbox, request.audience, trace, request.caller.party)
            turn = _Turn(request, intent, tools, emit, trace, ruling)
            answer = await self._without_wording(turn)
            if not answer:
                fallback = await self._why_no_provider(turn)
                if not fallback and request.own_key:
                    async with self._visitors_model(request.own_key) as model:
                        return await self._with_model(model, self._for_a_provider(turn))
                if not fallback and self._model:
                    return await self._with_model(self._model, self._for_a_provider(turn))
                answer = replace(await self._quote(turn), fallback=fallback)
            emit(Text(answer.content))
            return answer

    async def quote(self, request: Request) -> Answer:
        """What is answered without a provider, for the owner to look over at no cost."""
        scope, request, intent = await asyncio.to_thread(self._understood, request)
        ruling = await self._ruling_on(request, scope)
        trace = Trace()
        tools = Toolbox(self._sandbox, request.audience, trace)
        turn = _Turn(replace(request, barred=ruling.barred), intent, tools, lambda event: None, trace, ruling)
        return await self._without_wording(turn) or await self._quote(turn)

    async def fit(self, text: str, audience: Audience) -> Answer | None:
        """For an advert that the owner has chosen, with no provider. None if it has no requirements."""
        if not (advert := await self._advert_in(text)):
            return None
        tools = Toolbox(self._sandbox, audience, trace := Trace(), STANDING_ADVERTS)
        judging = Judging(tools, partial(self._library.scope, audience))
        await judging.run(advert.requirements, lambda event: None)
        return report(advert, judging, trace)

    async def summarise(self, text: str, role: str) -> str:
        """For the owner's inbox, never for a visitor. Empty if no model can."""
        if not self._model:
            return ""
        meter = Meter(self._model, self._budget, role, Trace(), text, SUMMARIES)
        try:
            async with asyncio.timeout(self._settings.turn_seconds):
                summary = await meter.text(self._model.open(summary_prompt(text[-self._model.room // 4 :]), {}))
        except Exception as error:
            log.info("A message has no summary: %s", type(error).__name__)
            return ""
        return " ".join(summary.split())[:MAX_SUMMARY_CHARACTERS]

    async def read_cv(self, note: Note) -> list[Row]:
        """Return the entries that the provider's model finds in a CV, at the owner's request."""
        try:
            return await self._for_the_owner(partial(proposed_rows, note))
        except AskmeError as error:
            raise AskmeError(f"The model proposed nothing: {error}") from error

    async def prepare(self, view: Note) -> list[Offered]:
        """Return the answers that the provider's model finds in one view of a note, at the owner's request."""
        return await self._for_the_owner(partial(offers_for, view, kind_of(view, self._library.wall.identity)))

    async def _for_the_owner(self, task: Callable[[Meter], Awaitable[T]]) -> T:
        if not self._model:
            raise AskmeError("no provider is set.")
        try:
            async with asyncio.timeout(TASK_SECONDS):
                return await task(Meter(self._model, self._budget, OWNER.role, Trace(), ""))
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            raise AskmeError(f"{_why_quoted(error, TASK_SECONDS)[1]}.") from error

    def _understood(self, request: Request) -> tuple[Scope, Request, Intent]:
        scope = self._library.scope(request.audience)
        reading = scope.collection.get(request.about) if request.about else None
        request = replace(
            request,
            question=without_greeting(request.question, scope.owner_name),
            about=reading.path if reading else "",
        )
        intent = self._router.route(request.question, scope.owner_name)
        wish = self._wish_in(request)
        if wish and wish.is_clear:
            return scope, request, "question"
        if intent in ("gist", "more") and not _note_in_view(request, intent):
            return scope, request, "topics" if intent == "gist" else "question"
        return scope, request, intent

    def _wish_in(self, request: Request) -> Wish | None:
        networks = self._local.networks
        return wish_in(request.question, request.connected, networks.embedder if networks else None)

    async def _ruling_on(self, request: Request, scope: Scope) -> Ruling:
        if request.is_long:
            return Ruling()
        ruling = await asyncio.to_thread(self._rulings.on, request.question, request.about, scope)
        has_subject = request.about or opening.last_answered(request)
        if not ruling.paths or not has_subject or len(terms_of(request.question)) > WORDS_OF_A_FOLLOW_UP:
            return ruling
        # "Why did you leave?" was ruled on for one employer, and may now be asked of another.
        tools = Toolbox(self._sandbox, request.audience, Trace(), request.caller.party)
        found = await tools.call(opening.search_for(request), SearchResult)
        is_of_another = found.followed and found.passages and found.passages[0].path not in ruling.paths
        return Ruling(barred=ruling.barred) if is_of_another and not ruling.is_for_the_page else ruling

    def _unless_barred(self, answer: Answer | None, turn: _Turn) -> Answer | None:
        scope = self._library.scope(turn.request.audience)
        return None if answer and corrected.quotes_any(answer, turn.ruling.barred, scope) else answer

    async def _without_wording(self, turn: _Turn) -> Answer | None:
        """The kinds of question that the server answers itself, whichever the provider."""
        request = turn.request
        scope = self._library.scope(request.audience)
        if corrected.is_current(turn.ruling.instead, scope):
            return corrected.as_answer(turn.ruling.instead, scope, turn.trace)
        match turn.intent:
            case "recap":
                turn.trace.paths.update(
                    scope.collection.notes.keys() & {exchange.about for exchange in request.history}
                )
                return recap.recap(request.history, scope.collection)
            case "message" | "access" | "call" as action if request.actions:
                return reaching_out.proposal(reaching_out.ProposeAction(action), request.actions)
            case "topics":
                return await listings.topics(turn.tools, scope)
            case "latest":
                return await listings.latest(request.question, turn.tools, scope)
            case "question" if answer := self._unless_barred(await self._from_profile(turn), turn):
                return answer
        turn.emit(Progress("search", "Searching the notes"))
        return await self._fit(turn)

    async def _advert_in(self, text: str) -> Advert | None:
        networks = self._local.networks
        return await asyncio.to_thread(read_advert, text, networks.embedder if networks else None)

    async def _fit(self, turn: _Turn) -> Answer | None:
        if not (advert := await self._advert_in(turn.request.question)):
            return None
        scope = partial(self._library.scope, turn.request.audience)
        if not scope().role.fit:
            return Answer(FIT_IS_OFF)
        judging = Judging(turn.tools, scope)
        await judging.run(advert.requirements, turn.emit)
        if self._keeps_notes_back(turn.request):
            return report(advert, judging, turn.trace)
        if turn.request.own_key:
            async with self._visitors_model(turn.request.own_key) as model:
                await self._consult(judging, _meter(model, None, turn))
        elif self._model:
            await self._consult(judging, _meter(self._model, self._budget, turn))
        return report(advert, judging, turn.trace)

    async def _consult(self, judging: Judging, meter: Meter) -> None:
        deadline = asyncio.get_running_loop().time() + self._settings.turn_seconds
        await judging.consult(
            meter, Judge(self._settings.second_opinion, self._judge_scores, meter, deadline), deadline
        )

    async def _from_profile(self, turn: _Turn) -> Answer | None:
        """The owner's written answer comes first, then their own figure, and then what the CV's entries give."""
        request = turn.request
        scope = self._library.scope(request.audience)
        asked = await asyncio.to_thread(self._asked_of_the_profile, request, scope)
        subject = subject_of_a_span(request.question) if not request.is_long and not request.about else ""
        if asked and asked.kind == "years_as":
            subject = asked.role
        if not asked and not subject:
            return None
        found = await turn.tools.call(opening.search_for(request), SearchResult)
        written = _as_written(found, turn)
        if written:
            return written
        if not asked or asked.kind in ("years", "years_as"):
            stated = await asyncio.to_thread(stated_span, subject, found.passages, scope)
            if stated:
                Evidence(turn.trace).add([stated.quotation.excerpt])
                return quoted([stated.quotation])
        return await asyncio.to_thread(answer_from, profile_of(scope), asked, scope, turn.trace) if asked else None

    def _asked_of_the_profile(self, request: Request, scope: Scope) -> Asked | None:
        networks = self._local.networks
        embedder = networks.embedder if networks else None
        asked = understand(request.question, opening.last_answered(request), profile_of(scope), embedder)
        is_of_the_page = request.about and asked and asked.kind == "current" and asks_for_a_story(request.question)
        return None if is_of_the_page else asked

    def _keeps_notes_back(self, request: Request) -> bool:
        return request.audience.owner and not self._settings.send_private_notes

    async def _why_no_provider(self, turn: _Turn) -> str | None:
        """Return why a turn that has a provider is quoted all the same, if it is."""
        if not (turn.request.own_key or self._model):
            return None
        if self._local.awaits_entailer:
            return "loading"
        if not self._keeps_notes_back(turn.request) or turn.intent in small_talk.REPLIES:
            return None
        aside = replace(turn, tools=Toolbox(self._sandbox, turn.request.audience, Trace()), emit=lambda event: None)
        shared = await asyncio.to_thread(self._library.scope, SHARED)
        return "private" if rests_on_private_words(turn.request, await _search(aside), shared) else None

    def _for_a_provider(self, turn: _Turn) -> _Turn:
        if not self._keeps_notes_back(turn.request):
            return turn
        shared = self._library.scope(SHARED)
        about = turn.request.about if turn.request.about in shared.collection.notes else ""
        request = with_shared_history(replace(turn.request, audience=SHARED, about=about), shared)
        return replace(turn, request=request, tools=Toolbox(self._sandbox, SHARED, turn.trace))

    @asynccontextmanager
    async def _visitors_model(self, own_key: OwnKey) -> AsyncIterator[Model]:
        chosen = self._settings.visitor_providers[own_key.provider]
        model = await asyncio.to_thread(open_visitors_model, self._settings, chosen, own_key.key)
        try:
            yield model
        finally:
            await model.close()

    async def _with_model(self, model: Model, turn: _Turn) -> Answer | Question:
        request = turn.request
        scope = partial(self._library.scope, request.audience)
        at_first = scope()
        pinned, found = await asyncio.gather(opening.pinned(turn.tools, at_first), _search(turn))
        if not _is_from_an_essay(found, at_first) and (written := _as_written(found, turn)):
            turn.emit(Text(written.content))
            return written
        briefing = await asyncio.to_thread(self._briefing, turn, at_first, pinned, found)
        turn.emit(Progress("write", "Writing"))
        meter = _meter(model, None if request.own_key else self._budget, turn)
        deadline = asyncio.get_running_loop().time() + self._settings.turn_seconds
        judge = Judge(self._settings.second_opinion, self._judge_scores, meter, deadline)
        helpers = Helpers(meter, judge, self._local.entailer, turn.tools, scope, turn.emit, deadline)
        wording = ModelTurn(helpers, request, briefing, at_first.collection)
        try:
            return await wording.run()
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            return await self._quote_instead(wording, error, turn, found)

    def _briefing(self, turn: _Turn, scope: Scope, pinned: Sequence[Excerpt], found: SearchResult) -> Briefing:
        def language_of(note: Note) -> str:
            return self._library.index.terms_of(note).language

        last_cited = opening.last_cited(turn.request, scope, language_of)
        return Briefing(found, pinned, background_of(scope, language_of), last_cited, turn.intent in small_talk.REPLIES)

    async def _quote_instead(self, wording: ModelTurn, error: Exception, turn: _Turn, found: SearchResult) -> Answer:
        request = turn.request
        reason, cause = _why_quoted(error, self._settings.turn_seconds)
        if reason == "unsupported" and turn.intent in small_talk.REPLIES:
            return await self._quote(turn)
        if request.own_key and reason == "provider":
            is_of_the_key = isinstance(error, StatusError) and error.is_the_callers
            reason = "own_key" if is_of_the_key else "own_provider"
            cause = "a visitor's own key did not work" if is_of_the_key else "a visitor's own provider failed"
        log.warning("Answered by quoting: %s", cause)
        turn.trace.failure = cause
        if wording.is_withdrawn():
            return replace(await self._quote(replace(turn, request=replace(request, history=()))), fallback=reason)
        if reason == "unsupported" and not wording.wrote_code:
            found = _without_code(found)
        answer = await self._quote(turn, found)
        # The model may have found what the search alone did not.
        cited = await asyncio.to_thread(wording.quotations)
        if cited and (answer.abstained or answer.uncertain or (reason == "unsupported" and not cited.uncertain)):
            answer = cited
        return replace(answer, fallback=reason)

    async def _quote(self, turn: _Turn, found: SearchResult | None = None) -> Answer:
        if turn.intent in small_talk.REPLIES:
            return Answer(small_talk.REPLIES[turn.intent])
        scope = self._library.scope(turn.request.audience)
        if turn.intent == "who":
            introduction = self._unless_barred(await small_talk.introduction(turn.tools, scope, turn.trace), turn)
            if introduction:
                return introduction
        if turn.intent != "more" and corrected.is_current(turn.ruling.right, scope):
            return corrected.as_answer(turn.ruling.right, scope, turn.trace)
        found = found or await _search(turn)
        if not turn.trace.evidence:
            Evidence(turn.trace).add(found.passages)
        match turn.intent:
            case "gist":
                return gist(found)
            case "more":
                return more(found, turn.request.history)
        near = corrected.quotations_of(turn.ruling.near, scope) if corrected.is_current(turn.ruling.near, scope) else []
        answer = answer_by_quoting(found, scope, subject_of_a_span(turn.request.question), near)
        wish = await asyncio.to_thread(self._wish_in, turn.request) if turn.request.connected else None
        if not answer.abstained and not answer.uncertain:
            return replace(answer, proposes=wish.action) if wish and wish.is_clear else answer
        if corrected.is_current(turn.ruling.likely, scope):
            return corrected.as_answer(turn.ruling.likely, scope, turn.trace)
        if wish and wish.is_clear:
            return Answer(reaching_out.A_CARD_MAY_FIT, proposes=wish.action)
        if wish:
            return replace(answer, proposes=wish.action)
        if turn.intent == "contact" and "message" in turn.request.actions:
            return reaching_out.proposal(reaching_out.ProposeAction("message"), turn.request.actions)
        notice = await asyncio.to_thread(self._language_notice, turn.request.question, scope)
        return replace(answer, content=f"{answer.content}\n\n{notice}") if notice else answer

    def _language_notice(self, question: str, scope: Scope) -> str:
        languages = self._library.lexicon(scope).languages
        return language_notice(question, languages, has_unspaced_notes=scope.collection.derive(has_unspaced_notes))


def _meter(model: Model, budget: Budget | None, turn: _Turn) -> Meter:
    return Meter(model, budget, turn.request.audience.role, turn.trace, turn.request.question, turn.request.caller)


def _as_written(found: SearchResult, turn: _Turn) -> Answer | None:
    """The owner's own answer comes before one that is worked out or worded."""
    if (answer := written_answer(found)) and found.written:
        turn.trace.evidence.clear()
        Evidence(turn.trace).add(found.passages[: found.written.passages])
    return answer


def _is_from_an_essay(found: SearchResult, scope: Scope) -> bool:
    """Return whether the best passage is of a dated post, in which a question as a heading was put by no visitor."""
    note = scope.collection.notes.get(found.passages[0].path) if found.passages else None
    return bool(note and note.meta.date and not is_an_answer(note, scope) and not note.title.endswith("?"))


def _without_code(found: SearchResult) -> SearchResult:
    """Return a search's result with no code among the pieces to quote."""
    prose = [pick for pick in found.picks if found.passages[pick.passage].lines[pick.line].kind != "code"]
    return replace(found, picks=prose)


def _why_quoted(error: Exception, seconds: float) -> tuple[str, str]:
    """For the visitor, and for the owner's log."""
    match error:
        case WithdrawnError():
            return "changed", "a note was hidden during the turn"
        case BudgetSpentError():
            return "budget", str(error)
        case UnsupportedError():
            return "unsupported", f"the model's answer failed the check ({error})"
        case TimeoutError():
            return "provider", f"the model did not finish within {seconds:g} s"
        case ModelError():
            return "provider", str(error)
    return "provider", f"the connection or its reply failed: {type(error).__name__}: {error!s:.200}"


def _note_in_view(request: Request, intent: Intent) -> str:
    """ "This" is the page, if there is one. "More" is more of the last answer."""
    earlier = opening.last_answered(request)
    cited = earlier.citations[0].path if earlier else ""
    return (request.about or cited) if intent == "gist" else (cited or request.about)


async def _search(turn: _Turn) -> SearchResult:
    if turn.intent in ("gist", "more"):
        whole = await opening.whole_note(turn.tools, _note_in_view(turn.request, turn.intent))
        allowed = [excerpt for excerpt in whole.passages if (excerpt.path, excerpt.index) not in turn.request.barred]
        return replace(whole, passages=allowed)
    found = await turn.tools.call(opening.search_for(turn.request), SearchResult)
    if found.hits:
        turn.emit(Card(HITS, {"hits": found.hits}))
    return found
