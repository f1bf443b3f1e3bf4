"""Whether the owner meets one requirement. To call it met when it is not is the worst error."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from corpus_server.agent.career.fit.demand import STARTING, Demand, days_in
from corpus_server.agent.career.fit.mentions import Mention
from corpus_server.agent.career.fit.weights import MeetsRequirement
from corpus_server.agent.career.timeline.periods import Month, period_in
from corpus_server.agent.career.timeline.vocabulary import degree_level
from corpus_server.agent.grounding.reading import read
from corpus_server.agent.quoting.quotations import Quotation
from corpus_server.agent.turn import FitVerdict
from corpus_server.index.languages import analyse

MAX_QUOTATIONS = 3
SURELY_NOT_DONE = -0.2  # a sentence's lead as a deed, below which it meets nothing
NEARLY = -1.0  # in log-odds
SAME_SCALE = 20  # a figure that many times too large counts something else
ON_THE_SUBJECT = 0.45  # in nearness


class Judgement(Struct, frozen=True):
    verdict: FitVerdict
    quotations: Sequence[Quotation] = ()
    remark: str = ""  # the server's, in plain text


UNKNOWN = Judgement("unknown")


def may_meet(demand: Demand, mention: Mention) -> bool:
    is_named = not demand.needs_a_name or any(map(mention.names, demand.names))
    if degree_level(mention.wording) < demand.degree or not _repeats_as(demand, mention):
        return False
    return is_named and not mention.denies and mention.features.done > SURELY_NOT_DONE


def _repeats_as(demand: Demand, mention: Mention) -> bool:
    """To manage managers takes two of them."""
    wanted, said = (Counter(analyse(text, "en").split()) for text in (demand.subject, mention.words))
    return len(demand.options) > 1 or all(said[term] > 1 for term, count in wanted.items() if count > 1)


def judge(
    demand: Demand, mentions: Sequence[Mention], weights: MeetsRequirement, proposed: Mention | None = None
) -> Judgement:
    """Of everything but years and degrees. A sentence that a provider `proposed` needs only to come near."""
    if demand.notice_days is not None:
        return _of_notice(demand.notice_days, mentions)
    if demand.start_by:
        return _of_start(demand.start_by, mentions)
    best_first = sorted(mentions, key=lambda one: -one.features.weighed(weights))
    meeting = [one for one in best_first if may_meet(demand, one) and one.features.weighed(weights) > 0]
    if proposed and may_meet(demand, proposed) and proposed.features.weighed(weights) > NEARLY:
        meeting.append(proposed)
    denial = max((one for one in mentions if _says_no(demand, one)), key=_closeness, default=None)
    if denial and not any(_closeness(one) > _closeness(denial) for one in meeting):
        return Judgement("unmet", [denial.quotation])
    if meeting:
        return _with_exact_terms(demand, meeting, [one for one in best_first if may_meet(demand, one)])
    near = (one for one in best_first if _comes_near(demand, one, weights))
    return next((Judgement("partly", [one.quotation]) for one in near), UNKNOWN)


def _closeness(mention: Mention) -> float:
    return mention.features.overlap + mention.features.nearness


def _says_no(demand: Demand, mention: Mention) -> bool:
    """A "no" is said in the owner's name too, so the words and the models must agree on it."""
    features = mention.features
    is_about_it = features.complete or (bool(demand.names) and all(map(mention.names, demand.names)))
    is_doubted = bool(features.nearness) and features.contradicts <= 0 and not (mention.question and is_about_it)
    is_a_denial = mention.denies and mention.stance in ("denied", "slight") and not is_doubted
    return is_a_denial and bool(is_about_it or features.nearness >= ON_THE_SUBJECT)


def _comes_near(demand: Demand, mention: Mention, weights: MeetsRequirement) -> bool:
    """The thing itself is named, and the owner has done some of it."""
    if (
        mention.denies
        or not demand.names
        or not all(map(mention.names, demand.names[:1]))
        or mention.stance not in ("done", "slight")
    ):
        return False
    return (mention.features.weighed(weights) > NEARLY and not demand.amount) or mention.stance == "slight"


def _with_exact_terms(demand: Demand, meeting: Sequence[Mention], usable: Sequence[Mention]) -> Judgement:
    """The models pass over a name or a figure that is missing, so those are checked by rule."""
    chosen = [meeting[0]]
    if demand.amount and not (chosen := [one for one in meeting if _reaches(one, *demand.amount)][:1]):
        return Judgement("partly", [meeting[0].quotation], "The notes do not show that figure.")
    missing = []
    for name in demand.names if len(demand.options) == 1 else ():
        if not any(one.names(name) for one in chosen):
            holder = [one for one in usable if one.names(name) and one.stance == "done"][:1]
            chosen += holder
            missing += [] if holder else [name]
    quotations = [one.quotation for one in chosen[:MAX_QUOTATIONS]]
    if missing:
        return Judgement("partly", quotations, f"Not shown: {', '.join(missing)}.")
    return Judgement("met", quotations)


def _reaches(mention: Mention, least: float, unit: str) -> bool:
    figures = (one for one in read(mention.words, "en") if one.kind == "number" and one.term.isdigit())
    is_of_it = mention.features.entails >= 0  # "900 staff" may be the company's, and "four days" anything's
    return is_of_it and any(one.unit == unit and least <= float(one.term) <= least * SAME_SCALE for one in figures)


def _of_start(deadline: Month, mentions: Sequence[Mention]) -> Judgement:
    """Days are not compared, so the same month is only partly met."""
    for mention in mentions:
        written = period_in(mention.words) if STARTING.search(mention.words) and not mention.denies else None
        if written and written.period.start.month and written.period.start.year >= Month.now().year:
            lead = deadline.count - written.period.start.count
            verdict: FitVerdict = "met" if lead > 0 else "unmet"
            return Judgement(verdict if lead else "partly", [mention.quotation])
    return UNKNOWN


def _of_notice(allowed_days: float, mentions: Sequence[Mention]) -> Judgement:
    for mention in mentions:
        if "notice" in f"{mention.question} {mention.wording}".lower():
            days = days_in(mention.words)
            has_none = mention.denies and "notice" in mention.words.lower() and days is None
            if days is not None or has_none:
                return Judgement("met" if (days or 0) <= allowed_days else "unmet", [mention.quotation])
    return UNKNOWN
