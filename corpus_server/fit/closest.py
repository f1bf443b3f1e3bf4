"""The owner's lines that come closest to a requirement, for the visitor to judge."""

import re
from collections.abc import Iterator

from corpus_server.access.scope import Scope
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.corpus.text import fold
from corpus_server.fit.demand import WORDING, Demand
from corpus_server.index.languages import WORD, in_dictionary
from corpus_server.search.answers.written import is_an_answer
from corpus_server.tools.results import Excerpt, SearchResult

# Set by hand, not fitted. `benchmarks/adverts.py` shows what a change does.
MAX_LINES = 3
REPLY_SENTENCES = 3  # quoted from the start of one of the owner's written answers
LEAST_STRENGTH = 0.03  # of a search; below it the nearest lines are about something else
LEAST_CHANCE = 0.01  # that one line answers
SHARED_OPENING = 6  # a name of so many letters also matches the start of a word, as Postgres does PostgreSQL


def closest_lines(demand: Demand, found: SearchResult, scope: Scope) -> list[Quotation]:
    """Return the lines that have a requirement's names, and then the search's likeliest.

    If it asks only for names, such as "AWS or GCP", and no line has any of them, nothing is returned.
    """
    likeliest = list(picked_lines(found, scope))
    naming = [
        next((quotation for quotation, _ in likeliest if spells(name, wording_of(quotation))), None)
        for name in demand.names
    ]
    chosen = [quotation for quotation in naming if quotation]
    if chosen or not demand.needs_a_name or not _asks_only_for_names(demand):
        is_near = found.strength >= LEAST_STRENGTH
        chosen += [quotation for quotation, chance in likeliest if is_near and chance >= LEAST_CHANCE]
    return list({(quotation.excerpt.path, quotation.text): quotation for quotation in chosen}.values())[:MAX_LINES]


def _asks_only_for_names(demand: Demand) -> bool:
    """Return whether a requirement asks for nothing but names, for which no other words can stand."""
    return all(word in demand.names or word in ("and", "or") for word in WORD.findall(demand.subject))


def picked_lines(found: SearchResult, scope: Scope) -> Iterator[tuple[Quotation, float]]:
    """Yield the search's picks that are the owner's own prose, each with its chance."""
    for pick in found.picks:
        excerpt = found.passages[pick.passage]
        sentences = list(split(excerpt))
        picked = [
            sentence for sentence in sentences if sentence.line == pick.line and pick.start <= sentence.start < pick.end
        ]
        note = scope.collection.notes.get(excerpt.path)
        if note and is_an_answer(note, scope):  # "No. I ran Nomad." says the opposite without its opening
            picked = sentences[:REPLY_SENTENCES]
        if picked and is_the_owners(excerpt, scope) and excerpt.lines[pick.line].kind != "code":
            yield Quotation(excerpt, picked), pick.chance


def is_the_owners(excerpt: Excerpt, scope: Scope) -> bool:
    """Return whether a passage is the owner's own: it has no other speaker, and is not filed under "books" or such."""
    note = scope.collection.notes.get(excerpt.path)
    filed_under = fold(" ".join([excerpt.path.rpartition("/")[0], *note.tags])) if note else ""
    return not excerpt.speaker and set(WORDING.reading.split()).isdisjoint(WORD.findall(filed_under))


def wording_of(quotation: Quotation) -> str:
    """Return a quotation's words after the title and headings that they stand under."""
    return f"{quotation.excerpt.title}. {quotation.excerpt.heading}. {quotation.text}"


def spells(name: str, text: str) -> bool:
    """Return whether a text has a name. Go is not go, Java is not JavaScript, and C is not C#."""
    for spelling in next((group for group in WORDING.synonyms if name in group), [name]):
        is_short = len(spelling) < SHARED_OPENING
        ending = r"s?(?![\w#+])" if is_short else r"\w*"
        flags = re.NOFLAG if is_short and in_dictionary(spelling, "en") else re.IGNORECASE
        if re.search(rf"(?<!\w){re.escape(spelling)}{ending}", text, flags):
            return True
    return False
