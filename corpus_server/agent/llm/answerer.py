"""Has a provider's model word the answer, and quotes instead whenever that cannot be done safely."""

import asyncio
import logging
from collections.abc import Sequence

from msgspec.structs import replace

from corpus_server.access.scope import SHARED, Scope
from corpus_server.agent import opening
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.intents import small_talk
from corpus_server.agent.llm.background import background_of
from corpus_server.agent.llm.fallback import fallback_for, fallback_for_own_key
from corpus_server.agent.llm.loop import Helpers, ModelTurn
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.prompt import Briefing
from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.private import rests_on_private_words, with_shared_history
from corpus_server.agent.quoting.answer import as_written
from corpus_server.agent.quoting.answerer import QuotingAnswerer
from corpus_server.agent.turn import Answer, ClarifyingQuestion, Progress, Trace, ignore_events
from corpus_server.index.words import WordIndex
from corpus_server.inference.models import LocalModels
from corpus_server.search.answers.written import is_an_answer
from corpus_server.tools.results import Excerpt, SearchResult

log = logging.getLogger(__name__)


class WordingAnswerer:
    def __init__(self, provider: Provider, quoting: QuotingAnswerer, words: WordIndex, local: LocalModels) -> None:
        self._provider = provider
        self._quoting = quoting
        self._words = words
        self._local = local

    async def answer(self, turn: OpenTurn) -> Answer | ClarifyingQuestion:
        obstacle = await self._obstacle(turn)
        if obstacle:
            return turn.say(replace(await self._quoting.answer(turn), fallback=obstacle))
        if self._provider.may_get_only_shared_notes(turn.request):
            turn = _with_shared_notes_only(turn)
        async with self._provider.meter_for(turn) as meter:
            return await self._word(turn, meter)

    async def _obstacle(self, turn: OpenTurn) -> str | None:
        """Return why a turn that has a provider must be quoted all the same, if it must."""
        if self._local.awaits_entailer:
            return "loading"
        if not self._provider.may_get_only_shared_notes(turn.request) or turn.intent in small_talk.REPLIES:
            return None
        untraced = turn.tools.acting_for(turn.request.audience, Trace())
        shared = await asyncio.to_thread(turn.scope_of, SHARED)
        found = await opening.search(replace(turn, tools=untraced, emit=ignore_events))
        if rests_on_private_words(turn.request, found, shared):
            return "private"
        return None

    async def _word(self, turn: OpenTurn, meter: Meter) -> Answer | ClarifyingQuestion:
        """Have the model word the answer, unless the owner has written one for this question. If it fails, quote."""
        scope = turn.scope()
        pinned, found = await asyncio.gather(opening.pinned(turn.tools, scope), opening.search(turn))
        if not _is_from_an_essay(found, scope):
            written = as_written(found, turn.trace)
            if written:
                return turn.say(written)

        briefing = await asyncio.to_thread(self._briefing, turn, scope, pinned, found)
        turn.emit(Progress("write", "Writing"))
        deadline = self._provider.deadline()
        judge = self._provider.judge(meter, deadline)
        helpers = Helpers(meter, judge, self._local.entailer, turn.tools, turn.scope, turn.emit, deadline)
        wording = ModelTurn(helpers, turn.request, briefing, scope.collection)
        try:
            return await wording.run()
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            return await self._quote_instead(wording, error, turn, found)

    def _briefing(self, turn: OpenTurn, scope: Scope, pinned: Sequence[Excerpt], found: SearchResult) -> Briefing:
        last_cited = opening.last_cited(turn.request, scope, self._words.language_of)
        background = background_of(scope, self._words.language_of)
        return Briefing(found, pinned, background, last_cited, turn.intent in small_talk.REPLIES)

    async def _quote_instead(self, wording: ModelTurn, error: Exception, turn: OpenTurn, found: SearchResult) -> Answer:
        """Answer by quoting after the model's turn has failed, and record why."""
        fallback = fallback_for(error, self._provider.turn_seconds)
        failed_the_check = fallback.reason == "unsupported"
        if failed_the_check and turn.intent in small_talk.REPLIES:
            return await self._quoting.answer(turn)
        if turn.request.own_key and fallback.reason == "provider":
            fallback = fallback_for_own_key(error)
        log.warning("Answered by quoting: %s", fallback.cause)
        turn.trace.failure = fallback.cause

        if wording.is_withdrawn():
            afresh = replace(turn, request=replace(turn.request, history=()))
            return replace(await self._quoting.answer(afresh), fallback=fallback.reason)

        if failed_the_check and not wording.wrote_code:
            found = _without_code(found)
        answer = await self._quoting.answer_from(turn, found)
        # The model may have found what the search alone did not.
        cited = await asyncio.to_thread(wording.quotations)
        if cited and (answer.abstained or answer.uncertain or (failed_the_check and not cited.uncertain)):
            answer = cited
        return replace(answer, fallback=fallback.reason)


def _with_shared_notes_only(turn: OpenTurn) -> OpenTurn:
    """Return the owner's turn as if they could read only what some role can."""
    shared = turn.scope_of(SHARED)
    about = turn.request.about if turn.request.about in shared.collection.notes else ""
    request = with_shared_history(replace(turn.request, audience=SHARED, about=about), shared)
    return replace(turn, request=request, tools=turn.tools.acting_for(SHARED, turn.trace))


def _is_from_an_essay(found: SearchResult, scope: Scope) -> bool:
    """Return whether the best passage is from a dated post.

    A heading there that is a question is the writer's own, so what follows is not a written answer for visitors.
    """
    if not found.passages:
        return False
    note = scope.collection.notes.get(found.passages[0].path)
    if not note or not note.meta.date:
        return False
    return not is_an_answer(note, scope) and not note.title.endswith("?")


def _without_code(found: SearchResult) -> SearchResult:
    """Return a search's result with no code among the pieces to quote."""
    prose = [pick for pick in found.picks if found.passages[pick.passage].lines[pick.line].kind != "code"]
    return replace(found, picks=prose)
