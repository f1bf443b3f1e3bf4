"""Finds a span: how long the owner says they have done something, as in "ten years of Python".

Their own figure comes before one that is worked out from the CV.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.agent.career.roles import role_terms
from corpus_server.agent.grounding.tokens import read
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.agent.turn import Citation
from corpus_server.corpus.pieces import beside_columns
from corpus_server.profile.periods import length_of, period_in
from corpus_server.profile.profile import profile_of
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import Excerpt

MAX_PASSAGES_OF_A_PAGE = 40
MAX_SUBJECT_WORDS = 3
LEAST_YEARS = 0.1  # for a "since" that is very recent, because 0 means that no span was found
# "Years of experience with X?" or "How long have you used X?". A group holds X.
_ASKS = re.compile(
    r"(?i)\b(?:years|yrs)['’]?(?: of)?(?: experience)?(?: do you have| have you got)?"
    r" (?:of|with|in|using|as|doing) (.+)"
    r"|\bhow (?:long|many years) have you (?:been|used|done|written|worked (?:with|as|in)) (.+)"
)
_YEARS_COLUMN = re.compile(r"(?i)\b(?:years|yrs)[\w ]*: (\d+)")  # a table's "Years used: 5"
_OF_A_CAREER = re.compile(r"(?i)\b(?:experience|career|working|professional\w*)\b")


class Stated(Struct, frozen=True):
    quotation: Quotation
    years: float


def subject_of_a_span(question: str) -> str:
    """Return "Java" for "How many years of Java?", and nothing for any other kind of question."""
    asked = _ASKS.search(question)
    subject = (asked[1] or asked[2]).strip(" ?.!") if asked else ""
    if 0 < len(role_terms(subject)) <= MAX_SUBJECT_WORDS:
        return subject
    return ""


def stated_span(subject: str, found: Iterable[Excerpt], scope: Scope) -> Stated | None:
    """Return the first sentence that gives the years spent on a subject, or with no subject on the whole career.

    The pages about the owner come first, and then the passages that a search `found`. The lines that the CV's entries
    were read from do not count.
    """
    profile = profile_of(scope)
    entry_lines = set()
    for entry in profile.entries:
        for at in entry.blocks:
            entry_lines.add((entry.path, scope.collection.notes[entry.path].blocks[at].anchor))
    own_pages = []
    for note in profile.pages:
        for index in range(min(len(note.passages), MAX_PASSAGES_OF_A_PAGE)):
            own_pages.append(excerpt_of(scope, note, index, "en"))
    searched = found if subject else ()
    for excerpt in (*own_pages, *searched):
        if excerpt.speaker or excerpt.post:
            continue
        for sentence in split(excerpt):
            line = excerpt.lines[sentence.line]
            years = _years_in(beside_columns(sentence.text, line.columns), subject)
            if years and (excerpt.path, line.anchor) not in entry_lines:
                return Stated(Quotation(excerpt, [sentence]), years)
    return None


def gives_a_span(citation: Citation, subject: str, scope: Scope) -> bool:
    """Return whether a quotation names the subject and has a figure. A post does not count: its figure has aged."""
    has_a_figure = any(token.kind in ("number", "year") for token in read(citation.quote, "en"))
    has_the_thing = role_terms(subject) <= role_terms(f"{citation.title} {citation.quote}")
    return has_a_figure and has_the_thing and scope.site.sections.place(citation.path)[0] != "writings"


def _years_in(sentence: str, subject: str) -> float:
    """Return the years that are said of the subject: in its row, or in the clause that names it."""
    if not re.search(r"(?i)year|yrs|since", sentence):
        return 0
    wanted = role_terms(subject)
    column = _YEARS_COLUMN.search(sentence)
    if column:
        if wanted and wanted <= role_terms(sentence):
            return float(column[1])
        return 0
    for clause in re.split(r"[,;]| and | but ", sentence):
        is_about_it = wanted <= role_terms(clause) if wanted else bool(_OF_A_CAREER.search(clause))
        years = max(_figures(clause), default=0) if is_about_it else 0
        if years:
            return years
    return 0


def _figures(clause: str) -> Iterator[float]:
    """Yield each number of years in a clause: "five years", "the last five" or "since 2019".

    A clause with "ago" or a negation gives none.
    """
    tokens = read(clause, "en")
    if " ago" in clause or any(token.kind == "negator" for token in tokens):
        return
    spelled = " ".join(token.text for token in tokens)
    for token in tokens:
        if (
            token.kind == "number"
            and token.term.isdigit()
            and (token.unit == "year" or f"last {token.text}" in spelled)
        ):
            yield float(token.term)
    written = period_in(clause)
    if written and written.period.ranged and "since" in clause.lower():
        yield max(length_of([written.period]).years, LEAST_YEARS)
