"""Requirements that the owner's record decides: years of something, and degrees."""

import re
from collections.abc import Iterator, Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.fit.demand import WORDING, Demand
from corpus_server.agent.career.fit.mentions import Mention
from corpus_server.agent.career.fit.verdicts import Judgement, may_meet
from corpus_server.agent.career.timeline.answers import is_finished
from corpus_server.agent.career.timeline.entries import timeline_of
from corpus_server.agent.career.timeline.evidence import excerpt_for, quotations_for, stated_years
from corpus_server.agent.career.timeline.periods import length_of, period_in
from corpus_server.agent.career.timeline.reading import Entry
from corpus_server.agent.career.timeline.roles import jobs_as, role_terms
from corpus_server.agent.career.timeline.vocabulary import degree_level
from corpus_server.agent.grounding.reading import read
from corpus_server.corpus.text import fold
from corpus_server.index.languages import analyse

MAX_JOBS_QUOTED = 6
_OF_ANY_DEGREE = frozenset(
    analyse(
        "degree university educated qualification studies completed learning show discipline subject graduate tertiary",
        "en",
    ).split()
)
_BROAD_FIELDS = frozenset(analyse(WORDING.broad_fields, "en").split())
_NAMED_DEGREES = ("mba", "jd", "md", "llb", "llm")  # no other of their level stands in for these


def of_years(demand: Demand, mentions: Sequence[Mention], otherwise: Judgement, scope: Scope) -> Judgement:
    """The owner's own figure comes first, and then the timeline's."""
    timeline = timeline_of(scope)
    if demand.amount and otherwise.verdict != "met":
        return otherwise
    stated = [(_years_in(one.words, demand), one.quotation) for one in mentions if _may_count(demand, one)]
    if summary := stated_years(demand.subject, timeline, scope):
        stated.append((_years_in(summary.text, demand), summary))
    years, quotation = max(stated, key=lambda pair: pair[0], default=(0, None))
    if quotation and years:
        return Judgement("met" if years >= demand.years else "partly", [quotation])
    roles = [one for one in demand.options if role_terms(one)]
    jobs = [job for job in timeline.jobs if not roles or any(job in jobs_as(role, timeline, scope) for role in roles)]
    if jobs and all(job.period.ranged for job in jobs):
        length = length_of(job.period for job in jobs)
        quotations = quotations_for(jobs[-MAX_JOBS_QUOTED:], scope)
        return Judgement(
            "met" if length.years >= demand.years else "partly", quotations, f"Worked out from the dates: {length}."
        )
    if otherwise.verdict == "met":
        return Judgement("partly", otherwise.quotations, "The notes do not say for how long.")
    return otherwise


def _may_count(demand: Demand, mention: Mention) -> bool:
    return bool(mention.features.complete) and (may_meet(demand, mention) or "Years: " in mention.words)


def _years_in(sentence: str, demand: Demand) -> float:
    """Only years that are said of the subject: in its row, or in the clause that names it."""
    if column := re.search(r"(?i)\b(?:years|yrs)[\w ]*: (\d+)", sentence):
        return float(column[1])
    wanted = role_terms(demand.subject)
    clauses = [one for one in re.split(r"[,;]| and | but ", sentence) if wanted <= role_terms(one)]
    return max((years for clause in clauses for years in _figures(clause)), default=0)


def _figures(clause: str) -> Iterator[float]:
    if " ago" not in clause:
        counts = (one for one in read(clause, "en") if one.kind == "number" and one.term.isdigit())
        yield from (float(one.term) for one in counts if one.unit == "year" or f"last {one.text}" in _digits(clause))
    if (written := period_in(clause)) and written.period.ranged and "since" in clause.lower():
        yield length_of([written.period]).years


def _digits(clause: str) -> str:
    return " ".join(token.text for token in read(clause, "en"))


def of_degree(demand: Demand, scope: Scope) -> Judgement | None:
    """None where the timeline has no degree of that level, though another note may tell of one."""
    held = [one for one in timeline_of(scope).studies if is_finished(one) and degree_level(one.title) >= demand.degree]
    named = [word for word in re.findall(r"\w+", fold(demand.text)) if word in _NAMED_DEGREES]
    if not (held := [one for one in held if not named or any(word in fold(one.title) for word in named)]):
        return None
    fields = [terms for option in demand.options for terms in _fields(option)]
    fitting = [one for one in held if named or not fields or any(terms <= _terms_of(one, scope) for terms in fields)]
    if fitting:
        return Judgement("met", quotations_for(fitting[-1:], scope))
    return Judgement("partly", quotations_for(held, scope), "The subject is not one that the advert names.")


def _fields(option: str) -> list[frozenset[str]]:
    words = " ".join(word for word in option.split() if not degree_level(word))
    terms = frozenset(analyse(re.sub(r"(?i)\bmaths?\b", "mathematics", words), "en").split()) - _OF_ANY_DEGREE
    if terms & _BROAD_FIELDS:
        return [frozenset([science]) for science in analyse(WORDING.sciences, "en").split()]
    return [terms] if terms else []


def _terms_of(study: Entry, scope: Scope) -> frozenset[str]:
    line = excerpt_for(study, scope).text
    return frozenset(analyse(line.replace(study.employer, "") if study.employer else line, "en").split())
