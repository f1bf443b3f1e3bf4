"""A provider's verdicts on the requirements that nothing settled. The exact rules and the second opinion check each."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from corpus_server.agent.evidence import Evidence, element
from corpus_server.agent.grounding.check import Statement
from corpus_server.agent.grounding.tokens import read
from corpus_server.agent.llm.json_lines import objects_in
from corpus_server.agent.llm.judge import Judge
from corpus_server.agent.llm.metering import PROMPT_SHARE, Meter
from corpus_server.agent.llm.prompt import owner_and_day, task_prompt
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.agent.turn import FitVerdict, Trace
from corpus_server.fit.closest import spells, wording_of
from corpus_server.fit.demand import demand_of
from corpus_server.fit.judgement import Judgement
from corpus_server.profile.confirmed import plain_words
from corpus_server.tools.results import Excerpt

MAX_QUOTATIONS = 3
_TAG_BYTES = 80  # allowed for the markup around each passage in the prompt; set by hand
# For each verdict, the claim that the second opinion checks against the quoted passages.
_CLAIMS: dict[FitVerdict, str] = {
    "met": "I meet all of this requirement of a job advert today, by my own work: “{}”",
    "partly": "I meet a real part of this requirement of a job advert, by my own work: “{}”",
    "unmet": "I have said that I do not meet this requirement of a job advert: “{}”",
}


class _Quote(Struct, frozen=True):
    passage: int
    words: str


class _ReplyLine(Struct, frozen=True):
    """One line of the model's reply."""

    n: int  # the requirement's number, from 1
    verdict: FitVerdict
    quotes: tuple[_Quote, ...] = ()


async def opinions(
    requirements: Sequence[str], excerpts: Sequence[Excerpt], meter: Meter, judge: Judge, owner: str
) -> dict[str, Judgement]:
    """Return a judgement for each requirement for which the model quoted words that are really in the passages.

    The model's verdict stands only if it passes the exact rules and then the second opinion. Otherwise it is `unknown`.
    """
    evidence = Evidence(Trace())
    numbers = evidence.add(_within_room(excerpts, meter))
    asked = [element("requirement", {"n": str(n)}, text) for n, text in enumerate(requirements, 1)]
    prompt = task_prompt("fit", "\n".join([evidence.render(numbers), *asked]), **owner_and_day(owner))
    reply = await meter.text(meter.model.open(prompt, {}))
    found: dict[str, Judgement] = {}
    claimed: dict[str, FitVerdict] = {}
    for line in objects_in(reply, _ReplyLine):
        quotations = list(_quotations(line, evidence.passages))
        if not quotations or not 0 < line.n <= len(requirements):
            continue
        requirement = requirements[line.n - 1]
        found[requirement] = Judgement("unknown", quotations)
        claimed.pop(requirement, None)
        if line.verdict != "unknown" and _passes_the_rules(requirement, line.verdict, quotations):
            claimed[requirement] = line.verdict
    quoted = Evidence(Trace())
    statements = [
        Statement(
            _CLAIMS[verdict].format(text),
            passages=tuple(quoted.add(quotation.excerpt for quotation in found[text].quotations)),
        )
        for text, verdict in claimed.items()
    ]
    rulings = await judge.appeal(statements, quoted.passages, "", owner) if statements else None
    for (text, verdict), ruling in zip(claimed.items(), rulings or (), strict=False):
        if not ruling.problem:
            found[text] = Judgement(verdict, found[text].quotations)
    return found


def _within_room(excerpts: Sequence[Excerpt], meter: Meter) -> Iterator[Excerpt]:
    """Yield each passage once, for as long as they fit in the prompt."""
    room = meter.model.room * PROMPT_SHARE
    for excerpt in {(excerpt.path, excerpt.index): excerpt for excerpt in excerpts}.values():
        room -= len(f"{excerpt.path}{excerpt.title}{excerpt.heading}{excerpt.text}".encode()) + _TAG_BYTES
        if room > 0:
            yield excerpt


def _quotations(line: _ReplyLine, passages: Mapping[int, Excerpt]) -> Iterator[Quotation]:
    """Yield the whole sentences in which the quoted words stand. Words that are not there give nothing."""
    for quote in line.quotes[:MAX_QUOTATIONS]:
        excerpt = passages.get(quote.passage)
        words = plain_words(quote.words)
        if not excerpt or not words.strip() or words not in plain_words(excerpt.text):
            continue
        start = plain_words(excerpt.text).index(words)
        run = []
        reached = 0  # where the sentence starts in the passage's plain words
        for sentence in split(excerpt):
            length = len(plain_words(sentence.text).rstrip())
            if reached < start + len(words) - 1 and start < reached + length:
                run.append(sentence)
            reached += length
        if run:
            yield Quotation(excerpt, run)


def _passes_the_rules(requirement: str, verdict: FitVerdict, quotations: Sequence[Quotation]) -> bool:
    """Return whether the quotations name the tool, if just one is asked for, and give a figure, if one is asked for.

    Any figure will do, and only "met" needs one.
    """
    demand = demand_of(requirement)
    text = " ".join(map(wording_of, quotations))
    tools = [name for name in demand.names if name.isalnum() and demand.subject == name]
    has_a_figure = any(token.kind in ("number", "year") for token in read(text, "en"))
    lacks_its_figure = verdict == "met" and bool(demand.years or demand.amount) and not has_a_figure
    return all(spells(tool, text) for tool in tools) and not lacks_its_figure
