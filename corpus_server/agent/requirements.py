"""A pasted job description, answered requirement by requirement in the owner's own words.

No model takes part: one could drop a requirement, or offer a true sentence that does not meet it.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence

from corpus_server.agent.grounding.reading import read
from corpus_server.agent.markers import as_text
from corpus_server.agent.quotations import Quotation, share, split
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Citation
from corpus_server.corpus.text import sentences, shorten
from corpus_server.search.languages import analyse
from corpus_server.search.results import SearchResult, Term
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Search

MAX_SEARCHED = 200
ENOUGH = 0.6
_BULLET = re.compile(r"\s*(?:[-*+–—]\s+|[•·▪◦●○‣✓✔]\s*|\(?\d{1,3}[.)]\s+)")
_JOB = re.compile(
    r"(?i)\b(requirements?|qualifications?|responsibilities|must.haves?|nice.to.haves?|job (?:description|ad|post\w*)"
    r"|we(?: are|\Wre) (?:looking|hiring|seeking)|we need|candidate|about you|you(?: will|\Wll) (?:have|bring|need)"
    r"|(?:a|good) (?:fit|match)|years of|experience (?:with|in|of)|anforderungen|requisitos|требования)\b"
)
_DEMAND = re.compile(
    r"(?i)\b(must|should|need\w*|requir\w+|experience\w*|proficien\w+|familiar\w*|knowledge|years|degree|skills?"
    r"|ability|able to|fluent|a plus|bonus|ideally|preferred|essential|looking for"
    r"|you(?: will|\Wll| have|\Wve| are| can| know))\b"
)
_OFFER = re.compile(r"(?i)benefits|perks|we offer|in it for you|about (?:us|the company)|how to apply|compensation")
_WANTS = re.compile(
    r"(?i)require|qualif|responsib|must|nice to|skills|about you|looking for|you\W?(?:ll|will)|you bring"
)
# Words of every job advert, which say nothing of what is wanted.
_ADVERT = re.compile(
    r"(?i)\b(experienced?|strong|solid|deep|proven|excellent|good|great|hands.on|track record|knowledge|understanding"
    r"|proficien\w+|familiar\w*|ability|able|skills?|skilled|expertise|background|working|comfort\w*|demonstra\w+|must"
    r"|should|needs?|required?|requirements?|plus|bonus|ideally|preferred|essential|nice|least|minimum|professional"
    r"|candidate|looking|someone|fluent|fluency|using|e\.g|etc|similar|equivalent|related|including|like|such|know)\b"
)
_DURATION = re.compile(
    r"(?i)\b(\d+|two|three|four|five|six|seven|eight|nine|ten)\s*(?:[-–]\s*\d+\s*)?\+?\s*(?:or more )?years?\b['’]?"
)
_NOT_DONE = re.compile(
    r"(?i)☐|\b(want|wish|hope|plan|like|love|meaning|intend)\w* to\b|\b(someday|one day|poor|bad at|weak)\b"
)


def requirements_in(question: str) -> list[str]:
    """Empty unless the question is a job description."""
    found = list(dict.fromkeys(_requirements(question)))
    bulleted = sum(bool(_BULLET.match(line)) for line in question.splitlines())
    long_enough = bulleted >= 2 or (len(found) >= 3 and len(question) > 120)
    asks_only = all(requirement.endswith("?") for requirement in found)
    return found if long_enough and not asks_only and (_JOB.search(question) or bulleted >= 3) else []


def _requirements(text: str) -> Iterator[str]:
    offered = wanted = False
    for line in re.sub(r"\n[ \t]+(?=[a-z])", " ", text).splitlines():  # an indented line goes on from the last
        bullet = _BULLET.match(line)
        line = line[bullet.end() if bullet else 0 :].strip(" \t#*_")
        label = (
            len(line) < 50
            and len(line.split()) <= 5
            and (_WANTS.search(line) or _OFFER.search(line))
            and ":" not in line
        )
        if not bullet and (line.endswith(":") or label):
            offered, wanted = bool(_OFFER.search(line)), bool(_WANTS.search(line))
        elif line and bullet and not offered:
            yield line
        elif line and not bullet:
            for sentence in (part.strip() for piece in sentences(line) for part in piece.split(";")):
                if (
                    sentence
                    and not sentence.endswith("?")
                    and (((wanted or _DEMAND.search(sentence)) and not offered) or _WANTS.search(sentence))
                ):
                    yield sentence


async def answer_requirements(requirements: Sequence[str], tools: Toolbox) -> Answer:
    searches = (
        tools.call(Search(_ADVERT.sub(" ", _DURATION.sub(" ", text))[:MAX_QUERY_CHARACTERS], 5, 8), SearchResult)
        for text in requirements[:MAX_SEARCHED]
    )
    results = await asyncio.gather(*searches)
    citations: dict[str, Citation] = {}
    lines, met = [], 0
    for index, requirement in enumerate(requirements):
        support, missing = _support(requirement, results[index]) if index < MAX_SEARCHED else ([], [])
        quotes = " ".join(
            f"“{as_text(q.text)}” [{citations.setdefault(q.text, q.cite(len(citations) + 1)).n}]" for q in support
        )
        if index >= MAX_SEARCHED:
            verdict = f"Not looked up: past the limit of {MAX_SEARCHED} requirements."
        elif not support:
            verdict = "Not covered by my notes."
        elif missing:
            verdict = f"Not covered by my notes: {as_text(', '.join(missing))}. On the rest they say: {quotes}"
        else:
            verdict, met = f"In my notes: {quotes}", met + 1
        lines.append(f"- **{as_text(shorten(requirement, 400))}** — {verdict}")
    opening = f"My notes speak to {met} of these {len(lines)} points. Where they are silent, that is not a no."
    content = "\n".join([opening, "", *lines])
    return Answer(content, tuple(citations.values()), 0.8 if citations else 0.0, abstained=not citations)


def _support(requirement: str, found: SearchResult) -> tuple[list[Quotation], list[str]]:
    """Sentences that bear a requirement out, and the parts of it that none does."""
    usable = [
        (
            Quotation(excerpt, [unit]),
            unit.terms | frozenset(analyse(excerpt.heading, excerpt.language).split()),
        )
        for excerpt in found.passages
        if not excerpt.speaker
        for unit in split(excerpt)
        if not _NOT_DONE.search(f"{excerpt.heading} {unit.text}")
        and not _denies(unit.text, excerpt.language, found.terms, requirement)
    ]
    usable.sort(key=lambda entry: -share(found.terms, entry[1]))
    if not usable:
        return [], []
    names = [term for term in found.terms if term.name]
    holders = {name.word: next((e for e in usable if share([name], e[0].sentences[0].terms)), None) for name in names}
    chosen = [entry for entry in holders.values() if entry]
    if not chosen and (names or share(found.terms, usable[0][1]) < ENOUGH):
        return [], []
    chosen = chosen or usable[:1]
    either = re.search(r"(?i)\bor\b|such as|e\.g", requirement)
    missing = [] if either else [word for word, entry in holders.items() if not entry]
    held = frozenset().union(*(terms for _, terms in chosen))
    needed = [term for term in found.terms if not term.name or holders[term.word]]
    if share(needed, held) < ENOUGH:
        missing += [term.word for term in needed if held.isdisjoint(term.forms)]
    support = list({quotation.text: quotation for quotation, _ in chosen}.values())[:4]
    if (duration := _DURATION.search(requirement)) and not any(_years(q.text) >= _years(duration[0]) for q in support):
        missing.append(duration[0])
    return support, missing


def _denies(sentence: str, language: str, terms: Sequence[Term], requirement: str) -> bool:
    """ "I have never used Kubernetes" names Kubernetes, and is no evidence of it."""
    if any(token.negated for token in read(requirement, language)):
        return False
    tokens = read(sentence, language)
    negators = [index for index, token in enumerate(tokens) if token.kind == "negator" and token.text != "without"]
    # A denial runs on through a list ("not Go, Rust or C") and back over its own clause ("Rust I never tried").
    denied = (t for n in negators for index, t in enumerate(tokens) if index > n or t.clause == tokens[n].clause)
    return share(terms, frozenset(token.term for token in denied)) > 0


def _years(text: str) -> float:
    spans = (read(match[1], "en") for match in _DURATION.finditer(text))
    return max((float(token.term) for span in spans for token in span if token.kind == "number"), default=0)
