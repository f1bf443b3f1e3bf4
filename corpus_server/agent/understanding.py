"""The first step of a turn: what kind of message it is, and what the owner's corrections say of it."""

import asyncio

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent import opening
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.intents.labels import wish_in
from corpus_server.agent.intents.routing import Intent, Router, without_greeting
from corpus_server.agent.llm.providers.base import Model
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Emit, Request, Trace
from corpus_server.corrections.rulings import Ruling, Rulings
from corpus_server.inference.models import LocalModels
from corpus_server.library.library import Library
from corpus_server.search.answers.same_question import terms_of
from corpus_server.tools.results import SearchResult
from corpus_server.tools.sandbox import Sandbox

WORDS_OF_A_FOLLOW_UP = 2  # telling ones; a question with more says itself what it is about


class Understanding:
    def __init__(
        self, library: Library, sandbox: Sandbox, router: Router, local: LocalModels, rulings: Rulings
    ) -> None:
        self._library = library
        self._sandbox = sandbox
        self._router = router
        self._local = local
        self._rulings = rulings

    async def open_turn(self, request: Request, model: Model | None, emit: Emit, trace: Trace) -> OpenTurn:
        """Return a request with all that an answerer needs."""
        scope, request, intent = await asyncio.to_thread(self._read, request)
        ruling = await self._ruling_on(request, scope)
        trace.role_hash = scope.role.digest
        return OpenTurn(
            request=replace(request, barred=ruling.barred),
            intent=intent,
            ruling=ruling,
            model=model,
            tools=self._toolbox(request, trace),
            emit=emit,
            trace=trace,
            scope_of=self._library.scope,
        )

    def _toolbox(self, request: Request, trace: Trace) -> Toolbox:
        return Toolbox(self._sandbox, request.audience, trace, request.caller.party)

    def _read(self, request: Request) -> tuple[Scope, Request, Intent]:
        """Return the asker's scope, the request without a greeting or a page that they cannot read, and its intent."""
        scope = self._library.scope(request.audience)
        page = scope.collection.get(request.about) if request.about else None
        about = page.path if page else ""
        request = replace(request, question=without_greeting(request.question, scope.owner_name), about=about)
        return scope, request, self._intent_of(request, scope)

    def _intent_of(self, request: Request, scope: Scope) -> Intent:
        intent = self._router.route(request.question, scope.owner_name)
        wish = wish_in(request.question, request.connected, self._local.embedder)
        if wish and wish.is_clear:
            return "question"
        if intent == "gist" and not opening.note_in_view(request, intent):
            return "topics"
        if intent == "more" and not opening.note_in_view(request, intent):
            return "question"
        return intent

    async def _ruling_on(self, request: Request, scope: Scope) -> Ruling:
        """Return what the owner's corrections say of a question.

        A short follow-up that turns out to be about another note loses the chosen words. What is barred stays barred.
        """
        if request.is_long:
            return Ruling()
        ruling = await asyncio.to_thread(self._rulings.on, request.question, request.about, scope)
        has_subject = request.about or opening.last_answered(request)
        if not ruling.paths or not has_subject or len(terms_of(request.question)) > WORDS_OF_A_FOLLOW_UP:
            return ruling
        # "Why did you leave?" was ruled on for one employer, and may now be asked of another.
        found = await self._toolbox(request, Trace()).call(opening.search_for(request), SearchResult)
        is_about_another_note = found.followed and found.passages and found.passages[0].path not in ruling.paths
        if is_about_another_note and not ruling.is_for_the_page:
            return Ruling(barred=ruling.barred)
        return ruling
