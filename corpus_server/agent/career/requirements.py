"""A job's requirements, each answered in the owner's own words or marked as not covered.

No model takes part: one could drop a requirement, or offer a true sentence that does not meet it.
"""

import re
from collections.abc import Sequence

from msgspec import Struct

from corpus_server.agent.grounding.reading import read
from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Citation
from corpus_server.corpus.text import shorten
from corpus_server.index.languages import analyse, in_dictionary
from corpus_server.tools.results import SearchResult, Term, share
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Search

MAX_SEARCHED = 200
ENOUGH = 0.6
# Words of every job advert, which say nothing of what is wanted.
_ADVERT = re.compile(
    r"(?i)\b(experienced?|strong|solid|deep|proven|excellent|good|great|hands.on|track record|knowledge|understanding"
    r"|proficien\w+|familiar\w*|ability|able|skills?|skilled|expertise|background|working|comfort\w*|demonstra\w+|must"
    r"|should|needs?|required?|requirements?|plus|bonus|ideally|preferred|essential|nice|least|minimum|professional"
    r"|candidate|looking|someone|fluent|fluency|using|e\.g|etc|similar|equivalent|related|including|like|such|know"
    r"|mandatory|well)\b"
)
_DURATION = re.compile(
    r"(?i)\b(\d+|two|three|four|five|six|seven|eight|nine|ten)\s*(?:[-–]\s*\d+\s*)?\+?\s*(?:or more )?years?\b['’]?"
)
_EXAMPLES = re.compile(r"(?i)\b(?:such as|e\.g|for example|one of|any of)\b")
# A mention that is a wish, a failure, a smattering or somebody else's.
_NO_EVIDENCE = re.compile(
    r"(?i)☐|\b(?:want|wish|hope|plan|like|love|meaning|intend|need|yet)\w* to\b|\bto (?:learn|try|read|do)\b"
    r"|\b(?:someday|one day|wish ?list|todo|poor|bad at|weak|a little|a bit of|basic|beginner|barely|hardly|dabbl\w+"
    r"|rusty|failed|rejected|applied|dropped out|gave up|avoid|unfamiliar|refus\w+)\b"
    r"|^(?:my|our|a|the) (?:\w+ )?(?:colleague|friend|manager|boss|partner|wife|husband|brother|sister)\b|^s?he\b"
)


class _Support(Struct, frozen=True):
    quotation: Quotation
    terms: frozenset[str]  # with those of its heading


async def answer_requirements(requirements: Sequence[str], tools: Toolbox) -> Answer:
    citations: dict[str, Citation] = {}
    lines, met = [], 0
    for index, requirement in enumerate(requirements):
        verdict = f"Not looked up: past the limit of {MAX_SEARCHED} requirements."
        if index < MAX_SEARCHED:
            query = _ADVERT.sub(" ", _DURATION.sub(" ", requirement))[:MAX_QUERY_CHARACTERS]
            support, missing = _weigh(requirement, await tools.call(Search(query, 5, 8, by_words=True), SearchResult))
            cited = (citations.setdefault(one.text, one.cite(len(citations) + 1)) for one in support)
            quotes = " ".join(f"“{as_text(citation.quote)}” [{citation.n}]" for citation in cited)
            if not support:
                verdict = "Not covered by my notes."
            elif missing:
                verdict = f"Not covered by my notes: {as_text(', '.join(missing))}. On the rest they say: {quotes}"
            else:
                verdict, met = f"In my notes: {quotes}", met + 1
        lines.append(f"- **{as_text(shorten(requirement, 400))}** — {verdict}")
    opening = f"My notes speak to {met} of these {len(lines)} points. Where they are silent, that is not a no."
    content = "\n".join([opening, "", *lines])
    return Answer(content, tuple(citations.values()), 0.8 if citations else 0.0, abstained=not citations)


def _weigh(requirement: str, found: SearchResult) -> tuple[list[Quotation], list[str]]:
    """Sentences that bear a requirement out, and the parts of it that none does."""
    usable = sorted(_usable(requirement, found), key=lambda one: -share(found.terms, one.terms))
    # Alone on its line, as in "Go" or "React", a capitalised word is a name too.
    names = [term for term in found.terms if term.name or (len(found.terms) == 1 and _is_bare(term, requirement))]
    holders = {name.word: next((one for one in usable if _names(one.quotation, name)), None) for name in names}
    chosen = [one for one in holders.values() if one] if names else usable[:1]
    if not chosen or (not names and share(found.terms, chosen[0].terms) < ENOUGH):
        return [], []
    demanded = _EXAMPLES.split(requirement)[0]
    any_will_do = re.search(r"\bor\b", demanded) and not re.search(r"\band\b", demanded)
    missing = [word for word, one in holders.items() if not one and word in demanded and not any_will_do]
    held = frozenset().union(*(one.terms for one in chosen))
    needed = [term for term in found.terms if holders.get(term.word, True)]
    if share(needed, held) < ENOUGH:
        missing += [term.word for term in needed if held.isdisjoint(term.forms)]
    support = list({one.quotation.text: one.quotation for one in chosen}.values())[:4]
    duration = _DURATION.search(requirement)
    if duration and not any(_years(quotation, found.terms) >= _count(duration) for quotation in support):
        missing.append(duration[0])
    return support, missing


def _usable(requirement: str, found: SearchResult) -> list[_Support]:
    return [
        _Support(
            Quotation(excerpt, [unit]), frozenset(analyse(f"{excerpt.heading}\n{unit.text}", excerpt.language).split())
        )
        for excerpt in found.passages
        if not excerpt.speaker and not _NO_EVIDENCE.search(f"{excerpt.title} {excerpt.heading}")
        for unit in split(excerpt)
        if not any(map(_NO_EVIDENCE.search, said := (*excerpt.lines[unit.line].lead_ins, unit.text)))
        and not _denies(", ".join([excerpt.heading, *said]), excerpt.language, found.terms, requirement)
    ]


def _is_bare(term: Term, requirement: str) -> bool:
    return (
        term.word[0].isupper() and not term.word.endswith(("ing", "ion", "ship", "ment")) and term.word in requirement
    )


def _names(quotation: Quotation, name: Term) -> bool:
    """Go is not go, and neither is a word that only looks like the name."""
    if in_dictionary(name.word, "en"):
        return bool(re.search(rf"(?<!\w){re.escape(name.word)}(?![\w#+])", quotation.text))
    language = quotation.excerpt.language
    return analyse(name.word, language) in analyse(quotation.text, language).split()


def _denies(sentence: str, language: str, terms: Sequence[Term], requirement: str) -> bool:
    """A denial runs on through a list ("not Go, Rust or C") and back over its own clause."""
    if any(token.negated for token in read(requirement, language)):
        return False
    tokens = read(sentence, language)
    negators = [index for index, token in enumerate(tokens) if token.kind == "negator" and token.text != "without"]
    denied = (t for n in negators for index, t in enumerate(tokens) if index > n or t.clause == tokens[n].clause)
    return share(terms, frozenset(token.term for token in denied)) > 0


def _years(quotation: Quotation, terms: Sequence[Term]) -> float:
    """Only years that are said of the subject, in the same clause."""
    language = quotation.excerpt.language
    clauses = re.split(r"[,;]| and | but ", quotation.text)
    own = (clause for clause in clauses if share(terms, frozenset(analyse(clause, language).split())))
    return max((_count(duration) for clause in own for duration in _DURATION.finditer(clause)), default=0)


def _count(duration: re.Match[str]) -> float:
    return max((float(token.term) for token in read(duration[1], "en") if token.term.isdigit()), default=0)
