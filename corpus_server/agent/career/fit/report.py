"""The answer to an advert: each requirement with its verdict and its evidence."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.fit.advert import Advert
from corpus_server.agent.career.fit.demand import Demand, demand_of
from corpus_server.agent.career.fit.mentions import Mention, mentions_of
from corpus_server.agent.career.fit.record import of_degree, of_years
from corpus_server.agent.career.fit.verdicts import Judgement, judge
from corpus_server.agent.career.fit.weights import WEIGHTS
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.markers import as_text
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Citation, Emit, Fit, FitVerdict, Progress, Trace
from corpus_server.inference.models import LocalModels
from corpus_server.tools.results import SearchResult
from retrieval_mcp.tools import Search

MAX_JUDGED = 40
AT_ONCE = 2
HITS, PASSAGES = 5, 8
CONFIDENCE = 0.8
LABELS: dict[FitVerdict, str] = {"met": "Met", "partly": "Partly met", "unmet": "Not met", "unknown": "Not in my notes"}
NOT_LOOKED_UP = Judgement("unknown", remark=f"Not looked up: past the limit of {MAX_JUDGED} requirements.")


async def answer_advert(
    advert: Advert, tools: Toolbox, scope: Scope, local: LocalModels, emit: Emit, trace: Trace
) -> Answer:
    judged = advert.requirements[:MAX_JUDGED]
    judgements: list[Judgement] = []
    for start in range(0, len(judged), AT_ONCE):
        emit(Progress("search", f"Reading the notes for point {start + 1} of {len(judged)}"))
        judgements += await asyncio.gather(
            *(_judge(one, tools, scope, local) for one in judged[start : start + AT_ONCE])
        )
    excerpts = [quotation.excerpt for one in judgements for quotation in one.quotations]
    Evidence(trace).add(excerpts)
    trace.paths.update(excerpt.path for excerpt in excerpts)
    return _report(advert, [*judgements, *[NOT_LOOKED_UP] * len(advert.requirements[MAX_JUDGED:])])


async def find_mentions(demand: Demand, tools: Toolbox, local: LocalModels) -> list[Mention]:
    if not (query := demand.subject if demand.notice_days is None else "notice period"):
        return []
    found = await tools.call(Search(query, HITS, PASSAGES), SearchResult)
    return await asyncio.to_thread(mentions_of, demand, found, local.networks, local.entailer)


async def _judge(requirement: str, tools: Toolbox, scope: Scope, local: LocalModels) -> Judgement:
    demand = demand_of(requirement)
    if demand.degree and (by_record := await asyncio.to_thread(of_degree, demand, scope)):
        return by_record
    mentions = await find_mentions(demand, tools, local)
    judgement = judge(demand, mentions, WEIGHTS.meets["models" if local.networks and local.entailer else "words"])
    if demand.years:
        return await asyncio.to_thread(of_years, demand, mentions, judgement, scope)
    return judgement


def _report(advert: Advert, judgements: Sequence[Judgement]) -> Answer:
    citations: dict[tuple[str, str], Citation] = {}
    fit, lines = [], []
    for requirement, judgement in zip(advert.requirements, judgements, strict=True):
        keyed = (((one.excerpt.path, one.text), one) for one in judgement.quotations)
        cited = [citations.setdefault(key, one.cite(len(citations) + 1)) for key, one in keyed]
        fit.append(Fit(requirement, judgement.verdict, tuple(one.n for one in cited), judgement.remark))
        said = [as_text(judgement.remark), *(f"“{as_text(one.quote)}” [{one.n}]" for one in cited)]
        lines.append(" ".join(filter(None, [f"- **{as_text(requirement)}** — {LABELS[judgement.verdict]}.", *said])))
    return Answer(
        "\n".join([_summary(fit), "", *lines]),
        tuple(citations.values()),
        CONFIDENCE if citations else 0.0,
        abstained=not citations,
        fit=tuple(fit),
        set_aside=advert.set_aside,
    )


def _summary(fit: Sequence[Fit]) -> str:
    counts = Counter(one.verdict for one in fit)
    parts = [f"{counts[verdict]} {label[0].lower()}{label[1:]}" for verdict, label in LABELS.items() if counts[verdict]]
    silence = " Where my notes are silent, that is not a no." if counts["unknown"] else ""
    return f"Of these {len(fit)} points: {', '.join(parts)}.{silence}"
