"""The part of a note that shows why it was found."""

from collections.abc import Iterator

from corpus_server.corpus.text import shorten
from corpus_server.index.languages import UNSPACED, WORD, word_terms
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match

SNIPPET_CHARACTERS = 240
MARKED_CONCEPTS = 6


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
                pieces = (text[start : start + size] for size in (2, 1))
                piece = next((piece for piece in pieces if piece in wanted), None)
                if piece:
                    yield start, start + len(piece)


def _starts(text: str, forms: list[str]) -> list[int]:
    """Return where each form first occurs. It is found by its opening letters: stemming would take far longer."""
    lower = text.lower()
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
        own = []
        for concept in query.rarest_first[:MARKED_CONCEPTS]:
            own += [concept.word.lower(), *concept.terms]
        starts = _starts(text, own)
        reach = SNIPPET_CHARACTERS * 2 // 3
        densest = max(starts, key=lambda first: sum(first <= other < first + reach for other in starts), default=0)
        if densest > SNIPPET_CHARACTERS // 3:
            space = text.find(" ", densest - SNIPPET_CHARACTERS // 4, densest)
            text = "…" + text[space + 1 if space >= 0 else densest - 20 :]
    return shorten(text, SNIPPET_CHARACTERS)
