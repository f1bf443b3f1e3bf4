"""The notes that a question names."""

from collections.abc import Iterator

from corpus_server.index.lexicon import Lexicon
from corpus_server.search.query import Concept, Query

MAX_NAMESAKES = 50


def names_a_note(query: Query, lexicon: Lexicon) -> bool:
    """By a proper name of two words or more."""
    return any(len(words) > 1 and all(word.name for word in words) for words, _ in names_in(query, lexicon))


def names_in(query: Query, lexicon: Lexicon) -> Iterator[tuple[list[Concept], list[str]]]:
    """Each whole title or alias in the question, unless it is part of a longer one, with the notes that bear it."""
    concepts = [concept for concept in query.concepts if not concept.minor]
    spans: dict[tuple[int, int], list[str]] = {}
    for start, concept in enumerate(concepts):
        for name, path in (entry for term in concept.terms for entry in lexicon.names.get(term, ())):
            following = concepts[start : start + len(name)]
            if len(following) == len(name) and all(t in c.terms for t, c in zip(name, following, strict=True)):
                spans.setdefault((start, start + len(name)), []).append(path)
    for (start, end), paths in spans.items():
        if not any(s <= start and end <= e and e - s > end - start for s, e in spans):
            yield concepts[start:end], paths[:MAX_NAMESAKES]
