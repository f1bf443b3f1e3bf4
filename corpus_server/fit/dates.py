"""Requirements that a date settles: years of something, a degree, notice and a start."""

import re
from collections.abc import Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.answers import is_finished
from corpus_server.agent.career.evidence import quotations_for
from corpus_server.agent.career.roles import jobs_as, role_terms
from corpus_server.agent.career.spans import stated_span
from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.tokens import read
from corpus_server.agent.quoting.quotations import Quotation
from corpus_server.agent.turn import FitVerdict
from corpus_server.corpus.text import fold
from corpus_server.fit.demand import STARTING, WORDING, Demand, days_in
from corpus_server.fit.judgement import Judgement
from corpus_server.index.languages import analyse
from corpus_server.profile.periods import Month, length_of, period_in
from corpus_server.profile.profile import profile_of
from corpus_server.profile.vocabulary import degree_level
from corpus_server.tools.results import Excerpt

MAX_JOBS_QUOTED = 6
# Terms in a demand for a degree that name no subject.
_OF_ANY_DEGREE = frozenset(
    analyse(
        "degree university educated qualification studies completed learning show discipline subject graduate tertiary",
        "en",
    ).split()
)
_BROAD_FIELDS = frozenset(analyse(WORDING.broad_fields, "en").split())
_NAMED_DEGREES = ("mba", "jd", "md", "llb", "llm")  # no other of their level stands in for these
# "Notice period: …", or "I'm on three months' notice".
_OWN_NOTICE = re.compile(r"(?i)\bnotice(?: period)?(?::| is\b)|\b(?:my|I(?: am on| have|'m on)) [^.]{0,30}\bnotice\b")


def of_years(demand: Demand, found: Sequence[Excerpt], scope: Scope) -> Judgement | None:
    """Judge a demand for years of experience, by the owner's own figure or else by the known jobs of that very title.

    Too few years never give "unmet": the requirement is left without a verdict.
    """
    if demand.amount or re.search(r"(?i)\b(?:including|of which|with at least)\b", demand.text):
        return None
    subjects = [option for option in demand.options if role_terms(option)] or [""]
    stated = list(filter(None, (stated_span(subject, found, scope) for subject in subjects)))
    if stated:
        longest = max(stated, key=lambda span: span.years)
        verdict: FitVerdict = "met" if longest.years >= demand.years else "unknown"
        return Judgement(verdict, [longest.quotation])
    profile = profile_of(scope)
    jobs = [job for job in profile.jobs if any(not subject or job in jobs_as(subject, profile) for subject in subjects)]
    length = length_of(job.period for job in jobs)
    if not all(job.is_known and job.period.ranged for job in jobs) or length.years < demand.years:
        return None
    return Judgement("met", quotations_for(jobs[-MAX_JOBS_QUOTED:], scope), f"Worked out from the dates: {length}.")


def of_degree(demand: Demand, scope: Scope) -> Judgement | None:
    """Judge a demand for a degree. It is met by a known degree in that subject, of that level or higher.

    Failing that, the owner's degrees of such a level are shown without a verdict.
    """
    degrees = [
        study
        for study in profile_of(scope).studies
        if is_finished(study) and degree_level(study.title) >= demand.degree
    ]
    named = _named_degrees(demand.text)
    degrees = [study for study in degrees if not named or named & _named_degrees(study.title)]
    fields = []
    for option in demand.options:
        fields += _fields(option)
    for study in reversed(degrees):
        subject = frozenset(analyse(study.title, "en").split())
        if study.is_known and (not fields or any(terms <= subject for terms in fields)):
            return Judgement("met", quotations_for([study], scope))
    if not degrees:
        return None
    return Judgement("unknown", quotations_for(degrees, scope))


def _named_degrees(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text).replace(".", ""))).intersection(_NAMED_DEGREES)


def _fields(option: str) -> list[frozenset[str]]:
    """Return the subjects that would meet one option of a demand for a degree, each as a set of terms.

    "BSc in physics" gives one, "a numerate degree" gives each of the sciences, and "a degree" gives none.
    """
    words = " ".join(word for word in option.split() if not degree_level(word))
    terms = frozenset(analyse(re.sub(r"(?i)\bmaths?\b", "mathematics", words), "en").split()) - _OF_ANY_DEGREE
    if terms & _BROAD_FIELDS:
        return [frozenset([science]) for science in analyse(WORDING.sciences, "en").split()]
    return [terms] if terms else []


def of_start(deadline: Month, closest: Sequence[Quotation]) -> Judgement | None:
    """Judge a starting date. Days are not compared, so the same month settles nothing."""
    for quotation in closest:
        is_own_start = STARTING.search(quotation.text) and speech.OF_THE_OWNER.search(quotation.text)
        is_denied = any(token.kind == "negator" for token in read(quotation.text, "en"))
        written = period_in(quotation.text) if is_own_start and not is_denied else None
        if written and written.period.start.month and written.period.start.count >= Month.now().count:
            months_to_spare = deadline.count - written.period.start.count
            if not months_to_spare:
                return None
            verdict: FitVerdict = "met" if months_to_spare > 0 else "unmet"
            return Judgement(verdict, [quotation])
    return None


def of_notice(allowed_days: float, closest: Sequence[Quotation]) -> Judgement | None:
    """Judge a limit on notice, by the first of the closest lines that gives the owner's own notice period."""
    for quotation in closest:
        is_own_notice = _OWN_NOTICE.search(quotation.text) or "notice period?" in quotation.excerpt.title.lower()
        days = days_in(quotation.text) if is_own_notice else None
        if days is not None:
            verdict: FitVerdict = "met" if days <= allowed_days else "unmet"
            return Judgement(verdict, [quotation])
    return None
