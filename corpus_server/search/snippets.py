"""The part of a note that shows why it was found."""

from collections.abc import Iterator

from corpus_server.corpus.text import shorten
from corpus_server.index.languages import UNSPACED, WORD, word_terms
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match

# Set by hand.
SNIPPET_CHARACTERS = 240
MARKED_CONCEPTS = 6  # the question's rarest, which decide where a snippet starts
UNSPACED_LEAD_CHARACTERS = 20  # shown before the first match, where there is no space to start at


def matched_spans(text: str, query: Query, language: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each word in a text that matches the query."""
    wanted: set[str] = set()
    for concept in query.concepts:
        if not concept.minor:
            wanted.update(concept.terms)
    for word in WORD.finditer(text):
        if word_terms(word[0], language) in wanted and not UNSPACED.match(word[0]):
            yield word.span()
        elif not word[0].isascii() and UNSPACED.match(word[0]):
            for start in range(*word.span()):
                pair = text[start : start + 2]
                if pair in wanted:
                    yield start, start + len(pair)
                elif text[start] in wanted:
                    yield start, start + 1


def _starts(text: str, forms: list[str]) -> list[int]:
    """Return where each form first occurs. It is found by its opening letters: stemming would take far longer."""
    lower = f" {text.lower()}"  # so that the first word, too, follows a space
    starts = set()
    for form in forms:
        stem = form[:-1] if len(form) > 4 else form
        is_unspaced = stem > "\u0e00"  # Thai, and the scripts after it
        wanted = stem if is_unspaced else f" {stem}"
        starts.add(lower.find(wanted))
    return sorted(starts - {-1})


def snippet(match: Match, query: Query) -> str:
    """Return the stretch of a note's best passage in which the query's words are densest."""
    note = match.note
    if not note.passages:
        return shorten(note.meta.description, SNIPPET_CHARACTERS)
    text = " ".join(note.text_of(note.passages[match.best_passages[0]]).split())
    if len(text) > SNIPPET_CHARACTERS and not match.named:
        forms = []
        for concept in query.rarest_first[:MARKED_CONCEPTS]:
            forms += [concept.word.lower(), *concept.terms]
        starts = _starts(text, forms)
        # Find the match that has most others close behind it. Unless it is near the opening, start a little before it.
        reach = SNIPPET_CHARACTERS * 2 // 3
        densest = max(starts, key=lambda first: sum(first <= other < first + reach for other in starts), default=0)
        if densest > SNIPPET_CHARACTERS // 3:
            space = text.find(" ", densest - SNIPPET_CHARACTERS // 4, densest)
            start = space + 1 if space >= 0 else densest - UNSPACED_LEAD_CHARACTERS
            text = "…" + text[start:]
    return shorten(text, SNIPPET_CHARACTERS)
