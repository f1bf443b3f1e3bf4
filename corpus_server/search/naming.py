"""The notes that a question names."""

from collections.abc import Iterator, Sequence

from corpus_server.index.lexicon import Lexicon
from corpus_server.search.query import Concept, Query

MAX_NAMESAKES = 50  # notes with the same title or alias; set by hand


def names_a_note(query: Query, lexicon: Lexicon) -> bool:
    """Return whether a question names a note by a proper name of two words or more."""
    return any(len(words) > 1 and all(word.name for word in words) for words, _ in names_in(query, lexicon))


def names_in(query: Query, lexicon: Lexicon) -> Iterator[tuple[list[Concept], list[str]]]:
    """Yield each title or alias in a question, as its concepts, with the paths of the notes that bear it.

    A name inside a longer name is left out: "Lantern Festival" does not also name the note "Lantern".
    """
    concepts = [concept for concept in query.concepts if not concept.minor]
    spans: dict[range, list[str]] = {}
    for start, concept in enumerate(concepts):
        for term in concept.terms:
            for name, path in lexicon.names.get(term, ()):
                if _spell_out(concepts[start : start + len(name)], name):
                    spans.setdefault(range(start, start + len(name)), []).append(path)
    for span, paths in spans.items():
        is_part = any(other != span and other.start <= span.start and span.stop <= other.stop for other in spans)
        if not is_part:
            yield concepts[span.start : span.stop], paths[:MAX_NAMESAKES]


def _spell_out(concepts: Sequence[Concept], name: Sequence[str]) -> bool:
    """Return whether these concepts are the terms of a name, in its order."""
    if len(concepts) != len(name):
        return False
    return all(term in concept.terms for term, concept in zip(name, concepts, strict=True))
