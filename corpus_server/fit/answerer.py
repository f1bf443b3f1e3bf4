"""Answers a pasted job advert with a report on each of its requirements."""

import asyncio
from functools import partial

from corpus_server.access.scope import Audience
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Progress, Trace, ignore_events
from corpus_server.fit.advert import Advert, read_advert
from corpus_server.fit.judging import Judging
from corpus_server.fit.report import report
from corpus_server.inference.models import LocalModels
from corpus_server.library.library import Library
from corpus_server.tools.sandbox import Sandbox

FIT_IS_OFF = "I don't compare job adverts with my notes here. You can ask about any one requirement."
STANDING_ADVERTS = "pages"  # reports for the owner's pages all take this party's share of the sandbox


class AdvertAnswerer:
    def __init__(self, library: Library, sandbox: Sandbox, local: LocalModels, provider: Provider) -> None:
        self._library = library
        self._sandbox = sandbox
        self._local = local
        self._provider = provider

    async def answer(self, turn: OpenTurn) -> Answer | None:
        """Report on the fit, or return None if the message is no advert."""
        # This is the last of the specialists: whether or not it takes the turn, a search comes next.
        turn.emit(Progress("search", "Searching the notes"))
        advert = await self._advert_in(turn.request.question)
        if not advert:
            return None
        if not turn.scope().role.fit:
            return Answer(FIT_IS_OFF)

        judging = Judging(turn.tools, turn.scope)
        await judging.run(advert.requirements, turn.emit)
        has_provider = turn.model or turn.request.own_key
        if has_provider and not self._provider.may_get_only_shared_notes(turn.request):
            async with self._provider.meter_for(turn) as meter:
                deadline = self._provider.deadline()
                await judging.consult(meter, self._provider.judge(meter, deadline), deadline)
        return report(advert, judging, turn.trace)

    async def report_for_a_page(self, text: str, audience: Audience) -> Answer | None:
        """Return the report on an advert of the owner's choice, with no provider. None if it has no requirements."""
        advert = await self._advert_in(text)
        if not advert:
            return None
        trace = Trace()
        tools = Toolbox(self._sandbox, audience, trace, STANDING_ADVERTS)
        judging = Judging(tools, partial(self._library.scope, audience))
        await judging.run(advert.requirements, ignore_events)
        return report(advert, judging, trace)

    async def _advert_in(self, text: str) -> Advert | None:
        return await asyncio.to_thread(read_advert, text, self._local.embedder)
