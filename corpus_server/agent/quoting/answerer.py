"""Answers any message with the owner's own words, and no provider."""

import asyncio

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent import corrected, opening
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.career.spans import subject_of_a_span
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.intents import reaching_out, small_talk
from corpus_server.agent.intents.labels import Wish, wish_in
from corpus_server.agent.other_language import has_unspaced_notes, language_notice
from corpus_server.agent.quoting.answer import answer_by_quoting, gist, more
from corpus_server.agent.turn import Answer, Request
from corpus_server.index.words import WordIndex
from corpus_server.inference.models import LocalModels
from corpus_server.tools.results import SearchResult


class QuotingAnswerer:
    def __init__(self, words: WordIndex, local: LocalModels) -> None:
        self._words = words
        self._local = local

    async def answer(self, turn: OpenTurn) -> Answer:
        return await self.answer_from(turn, None)

    async def answer_from(self, turn: OpenTurn, found: SearchResult | None) -> Answer:
        """Answer from a search that has been made already, or else from a new one."""
        scope = turn.scope()
        ready = await _without_a_search(turn, scope)
        if ready:
            return ready

        found = found or await opening.search(turn)
        if not turn.trace.evidence:
            Evidence(turn.trace).add(found.passages)
        if turn.intent == "gist":
            return gist(found)
        if turn.intent == "more":
            return more(found, turn.request.history)

        near = []
        if corrected.is_current(turn.ruling.near, scope):
            near = corrected.quotations_of(turn.ruling.near, scope)
        answer = answer_by_quoting(found, scope, subject_of_a_span(turn.request.question), near)
        wish = await self._wish_in(turn.request)
        if answer.abstained or answer.uncertain:
            return await self._after_a_miss(answer, wish, turn, scope)
        if wish and wish.is_clear:
            return replace(answer, proposes=wish.action)
        return answer

    async def _wish_in(self, request: Request) -> Wish | None:
        """Return the connected action that a message seems to ask for."""
        if not request.connected:
            return None
        return await asyncio.to_thread(wish_in, request.question, request.connected, self._local.embedder)

    async def _after_a_miss(self, answer: Answer, wish: Wish | None, turn: OpenTurn, scope: Scope) -> Answer:
        """Return something more useful than an answer that is unsure or declines, if there is anything."""
        if corrected.is_current(turn.ruling.likely, scope):
            return corrected.as_answer(turn.ruling.likely, scope, turn.trace)
        if wish and wish.is_clear:
            return Answer(reaching_out.A_CARD_MAY_FIT, proposes=wish.action)
        if wish:
            return replace(answer, proposes=wish.action)
        if turn.intent == "contact" and "message" in turn.request.actions:
            return reaching_out.proposal(reaching_out.ProposeAction("message"), turn.request.actions)
        notice = await asyncio.to_thread(self._language_notice, turn.request.question, scope)
        if notice:
            return replace(answer, content=f"{answer.content}\n\n{notice}")
        return answer

    def _language_notice(self, question: str, scope: Scope) -> str:
        languages = self._words.lexicon(scope.collection).languages
        return language_notice(question, languages, has_unspaced_notes=scope.collection.derive(has_unspaced_notes))


async def _without_a_search(turn: OpenTurn, scope: Scope) -> Answer | None:
    """Return the reply to small talk, the owner's introduction, or an answer that they have marked as right."""
    if turn.intent in small_talk.REPLIES:
        return Answer(small_talk.REPLIES[turn.intent])
    if turn.intent == "who":
        introduction = corrected.unless_barred(await small_talk.introduction(turn.tools, scope, turn.trace), turn)
        if introduction:
            return introduction
    if turn.intent != "more" and corrected.is_current(turn.ruling.right, scope):
        return corrected.as_answer(turn.ruling.right, scope, turn.trace)
    return None
