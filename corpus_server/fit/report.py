"""The answer to an advert: each requirement with its verdict and its evidence."""

import math
from collections import Counter
from collections.abc import Sequence

from corpus_server.agent.evidence import Evidence
from corpus_server.agent.markers import as_text
from corpus_server.agent.turn import Answer, Citation, Fit, FitVerdict, Trace
from corpus_server.fit.advert import Advert
from corpus_server.fit.judgement import Judgement
from corpus_server.fit.judging import MAX_JUDGED, Judging

CONFIDENCE = 0.8  # of any report that has a citation; set by hand
REQUIREMENTS_A_QUESTION = 10  # an invite is charged one question for so many requirements
LABELS: dict[FitVerdict, str] = {
    "met": "Met",
    "partly": "Partly met",
    "unmet": "Not met",
    "unknown": "See for yourself",
}
NOT_LOOKED_UP = Judgement("unknown", remark=f"Not looked up: past the limit of {MAX_JUDGED} requirements.")


def report(advert: Advert, judging: Judging, trace: Trace) -> Answer:
    """Return a summary and then a line for each requirement, with the citations numbered as one list."""
    judgements = [judging.judgements.get(requirement, NOT_LOOKED_UP) for requirement in advert.requirements]
    excerpts = []
    for judgement in judgements:
        excerpts += [quotation.excerpt for quotation in judgement.quotations]
    Evidence(trace).add(excerpts)
    trace.paths.update(excerpt.path for excerpt in excerpts)
    trace.cost = math.ceil(len(judging.judgements) / REQUIREMENTS_A_QUESTION)
    citations: dict[tuple[str, str], Citation] = {}
    fit = []
    lines = []
    for requirement, judgement in zip(advert.requirements, judgements, strict=True):
        cited = []
        for quotation in judgement.quotations:
            key = (quotation.excerpt.path, quotation.text)
            cited.append(citations.setdefault(key, quotation.cite(len(citations) + 1)))
        fit.append(Fit(requirement, judgement.verdict, tuple(citation.n for citation in cited), judgement.remark))
        said = [as_text(judgement.remark), *(f"“{as_text(citation.quote)}” [{citation.n}]" for citation in cited)]
        lines.append(" ".join(filter(None, [f"- **{as_text(requirement)}** — {LABELS[judgement.verdict]}.", *said])))
    confidence = CONFIDENCE if citations else 0.0
    return Answer(
        "\n".join([_summary(fit), "", *lines]),
        tuple(citations.values()),
        confidence,
        abstained=not citations,
        fit=tuple(fit),
        set_aside=advert.set_aside,
    )


def _summary(fit: Sequence[Fit]) -> str:
    counts = Counter(point.verdict for point in fit)
    names: dict[FitVerdict, str] = LABELS | {"unknown": "to see for yourself"}
    parts = [f"{counts[verdict]} {name.lower()}" for verdict, name in names.items() if counts[verdict]]
    left_open = " Those have no verdict, which is not a no." if counts["unknown"] else ""
    return f"Of these {len(fit)} points: {', '.join(parts)}.{left_open}"
