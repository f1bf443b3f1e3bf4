"""An advert's requirements, set against the notes one by one."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.fit.demand import Demand, demand_of
from corpus_server.agent.career.fit.mentions import Mention, mentions_of
from corpus_server.agent.career.fit.proposals import propose
from corpus_server.agent.career.fit.record import of_degree, of_years
from corpus_server.agent.career.fit.verdicts import Judgement, judge, may_meet
from corpus_server.agent.career.fit.weights import WEIGHTS
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Emit, Progress
from corpus_server.inference.models import LocalModels
from corpus_server.tools.results import SearchResult
from retrieval_mcp.tools import Search

log = logging.getLogger(__name__)
MAX_JUDGED = 40
AT_ONCE = 2
HITS, PASSAGES = 5, 8


class Judging:
    def __init__(self, tools: Toolbox, scope: Callable[[], Scope], local: LocalModels) -> None:
        self._tools = tools
        self._scope = scope
        self._began_with = scope()
        self._networks, self._entailer = local.networks, local.entailer
        self.by_models = bool(self._networks and self._entailer)
        self._weights = WEIGHTS.meets["models" if self.by_models else "words"]
        self._mentions: dict[Demand, list[Mention]] = {}
        self.judgements: dict[str, Judgement] = {}

    async def run(self, requirements: Sequence[str], emit: Emit) -> None:
        judged = requirements[:MAX_JUDGED]
        for start in range(0, len(judged), AT_ONCE):
            emit(Progress("search", f"Reading the notes for point {start + 1} of {len(judged)}"))
            await asyncio.gather(*map(self._judge, judged[start : start + AT_ONCE]))

    async def mentions(self, demand: Demand) -> list[Mention]:
        if not demand.query:
            return []
        found = await self._tools.call(Search(demand.query, HITS, PASSAGES), SearchResult)
        return await asyncio.to_thread(mentions_of, demand, found, self._began_with, self._networks, self._entailer)

    async def consult(self, meter: Meter, seconds: float) -> None:
        """One call, whose failure costs nothing but its proposals."""
        demands = {
            text: demand_of(text) for text, one in self.judgements.items() if one.verdict in ("unknown", "partly")
        }
        usable = {
            text: [one for one in self._mentions.get(demand, ()) if may_meet(demand, one)]
            for text, demand in demands.items()
            if not demand.is_exact and not demand.mastery  # "fluent" leaves no room for the benefit of the doubt
        }
        open_points = [(text, mentions) for text, mentions in usable.items() if mentions]
        if not open_points or not self.by_models or self._scope().collection is not self._began_with.collection:
            return
        try:
            async with asyncio.timeout(seconds):
                proposed = await propose(meter, open_points)
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            log.warning("An advert was judged without the provider: %s", type(error).__name__)
            return
        for text, mention in proposed.items():
            self.judgements[text] = judge(demands[text], self._mentions[demands[text]], self._weights, mention)

    async def _judge(self, requirement: str) -> None:
        demand, scope = await asyncio.to_thread(demand_of, requirement), self._began_with
        if not (judgement := await asyncio.to_thread(of_degree, demand, scope) if demand.degree else None):
            mentions = self._mentions[demand] = await self.mentions(demand)
            judgement = judge(demand, mentions, self._weights)
            if demand.years:
                judgement = await asyncio.to_thread(of_years, demand, mentions, judgement, scope)
        self.judgements[requirement] = judgement
