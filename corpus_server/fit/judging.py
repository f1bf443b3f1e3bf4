"""An advert's requirements, set against the notes one by one."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from corpus_server.access.scope import Scope
from corpus_server.agent.career.evidence import quotations_for
from corpus_server.agent.llm.background import background_of
from corpus_server.agent.llm.judge import Judge
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Emit, Progress
from corpus_server.fit import dates, own_answers
from corpus_server.fit.closest import closest_lines, is_the_owners
from corpus_server.fit.demand import Demand, demand_of
from corpus_server.fit.judgement import Judgement
from corpus_server.fit.opinion import opinions
from corpus_server.fit.skills import of_skills
from corpus_server.profile.profile import profile_of
from corpus_server.tools.results import Excerpt, SearchResult
from retrieval_mcp.tools import Search

log = logging.getLogger(__name__)
MAX_JUDGED = 40
AT_ONCE = 2  # requirements that are looked up side by side
JOBS_SHOWN = 4  # the latest jobs, shown beside a demand for years that gets no verdict
HITS = 5  # notes from each search
PASSAGES = 12  # from each search
PASSAGES_FOR_A_PROVIDER = 3  # of each requirement


class Judging:
    """Judges one advert. `run` fills `judgements` without a provider, and `consult` may then settle more of them."""

    def __init__(self, tools: Toolbox, scope: Callable[[], Scope]) -> None:
        self._tools = tools
        self._scope = scope
        self._scope_at_start = scope()
        self._found: dict[str, list[Excerpt]] = {}
        self.judgements: dict[str, Judgement] = {}

    async def run(self, requirements: Sequence[str], emit: Emit) -> None:
        judged = requirements[:MAX_JUDGED]
        self.judgements = dict.fromkeys(judged, Judgement("unknown"))  # in their order, whichever is done first
        for start in range(0, len(judged), AT_ONCE):
            emit(Progress("search", f"Reading the notes for point {start + 1} of {len(judged)}"))
            await asyncio.gather(*map(self._judge, judged[start : start + AT_ONCE]))

    async def consult(self, meter: Meter, judge: Judge, deadline: float) -> None:
        """Ask a provider about all that is still open. If that fails, the closest lines stand."""
        scope = self._scope_at_start
        still_open = [
            text for text, so_far in self.judgements.items() if so_far.verdict == "unknown" and not so_far.is_owners
        ]
        if not still_open or self._scope().collection is not scope.collection:
            return
        # Each requirement's best passage comes before any second best, since the prompt may not have room for all.
        in_turns = zip_longest(*(self._found[text][:PASSAGES_FOR_A_PROVIDER] for text in still_open))
        pages = (await asyncio.to_thread(background_of, scope, lambda note: "en")).pages
        excerpts = [excerpt for excerpt in chain(*in_turns, pages) if excerpt and is_the_owners(excerpt, scope)]
        try:
            async with asyncio.timeout_at(deadline):
                self.judgements |= await opinions(still_open, excerpts, meter, judge, scope.owner_name)
        except Exception as error:  # a cut or garbled stream surfaces as any kind
            log.warning("An advert was judged without the provider: %s", type(error).__name__)

    async def _judge(self, requirement: str) -> None:
        demand = await asyncio.to_thread(demand_of, requirement)
        found = SearchResult([], 0.0)
        if demand.query:
            found = await self._tools.call(Search(demand.query, HITS, PASSAGES), SearchResult)
        self._found[requirement] = found.passages
        self.judgements[requirement] = await asyncio.to_thread(
            judge_alone, requirement, demand, found, self._scope_at_start
        )


def judge_alone(requirement: str, demand: Demand, found: SearchResult, scope: Scope) -> Judgement:
    """Return a verdict where the owner's own answer, a date or a named skill settles it, and else the closest lines."""
    closest = closest_lines(demand, found, scope)
    settled = own_answers.owners_verdict(requirement, scope) or own_answers.yes_or_no(requirement, demand, scope)
    if settled:
        return settled
    if demand.has_more and demand.notice_days is None and not demand.start_by:
        return Judgement("unknown", closest)
    if demand.notice_days is not None:
        settled = dates.of_notice(demand.notice_days, closest)
    elif demand.start_by:
        settled = dates.of_start(demand.start_by, closest)
    elif demand.years and not demand.degree:
        settled = dates.of_years(demand, found.passages, scope)
        if closest:
            latest_jobs = profile_of(scope).jobs[::-1][:JOBS_SHOWN]
            closest = [closest[0], *quotations_for(latest_jobs, scope)]
    elif demand.degree and not demand.years:
        settled = dates.of_degree(demand, scope)
    elif not demand.years:
        settled = of_skills(demand, scope)
    return settled or Judgement("unknown", closest)
