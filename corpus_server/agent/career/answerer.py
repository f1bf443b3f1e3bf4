"""Answers questions about jobs, degrees and years of experience."""

import asyncio

from corpus_server.access.scope import Scope
from corpus_server.agent import corrected, opening
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.career.answers import answer_from
from corpus_server.agent.career.questions import CareerQuestion, understand
from corpus_server.agent.career.spans import stated_span, subject_of_a_span
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.quoting.answer import as_written, quoted
from corpus_server.agent.turn import Answer, Request
from corpus_server.inference.models import LocalModels
from corpus_server.profile.profile import profile_of
from corpus_server.search.answers.subject import asks_for_a_story
from corpus_server.tools.results import SearchResult


class CareerAnswerer:
    def __init__(self, local: LocalModels) -> None:
        self._local = local

    async def answer(self, turn: OpenTurn) -> Answer | None:
        if turn.intent != "question":
            return None
        return corrected.unless_barred(await self._best_answer(turn), turn)

    async def _best_answer(self, turn: OpenTurn) -> Answer | None:
        """Return the owner's written answer, or else their own figure, or else what the CV's entries give."""
        scope = turn.scope()
        asked = await asyncio.to_thread(self._career_question, turn.request, scope)
        subject = _skill_or_role_asked_about(turn.request, asked)
        if not asked and not subject:
            return None

        found = await turn.tools.call(opening.search_for(turn.request), SearchResult)
        written = as_written(found, turn.trace)
        if written:
            return written

        if not asked or asked.kind in ("years", "years_as"):
            stated = await asyncio.to_thread(stated_span, subject, found.passages, scope)
            if stated:
                Evidence(turn.trace).add([stated.quotation.excerpt])
                return quoted([stated.quotation])

        if not asked:
            return None
        return await asyncio.to_thread(answer_from, profile_of(scope), asked, scope, turn.trace)

    def _career_question(self, request: Request, scope: Scope) -> CareerQuestion | None:
        asked = understand(request.question, opening.last_answered(request), profile_of(scope), self._local.embedder)
        if request.about and asked and asked.kind == "current" and asks_for_a_story(request.question):
            return None  # it is about the page that they are reading
        return asked


def _skill_or_role_asked_about(request: Request, asked: CareerQuestion | None) -> str:
    """Return the skill or role of a question like "How long have you used Python?", or nothing."""
    if asked and asked.kind == "years_as":
        return asked.role
    if request.is_long or request.about:
        return ""
    return subject_of_a_span(request.question)
