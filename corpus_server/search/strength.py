"""How likely it is that the notes cover a question."""

import math
from collections.abc import Sequence

from corpus_server.search.lexicon import Lexicon
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match

WEAK = 0.5


def strength(query: Query, matches: Sequence[Match], lexicon: Lexicon, *, pointed_at: bool) -> float:
    """A logistic model. Each feature is relative to the site, so one set of weights serves any size."""
    if not matches or not query.concepts:
        return 0.0
    concepts = query.distinct
    total = sum(concept.weight for concept in concepts)
    terms = lexicon.terms[matches[0].note.path]
    held = f"{terms.body} {terms.labels} "
    names = [concept for concept in concepts if concept.name]
    absent = sum(name.weight for name in names if not any(f" {term} " in held for term in name.terms))
    by_words = max(match.score - match.by_meaning for match in matches[:3])
    similarity = max(match.similarity for match in matches[:3])
    odds = (
        -6.5
        + 3.3 * max(match.coverage for match in matches[:3])
        + 0.5 * min(by_words / total, 3)
        + 3.8 * math.log1p(by_words / lexicon.rarity("", 0))  # in units of one word that no note has
        + 2.5 * pointed_at  # the visitor chose the note, so less needs to match
        - 3.7 * absent / total
        - 1.6 * any(not name.found for name in names)
        + (9 * (similarity - 0.4) if similarity else 0)
    )
    return 1 / (1 + math.exp(-odds))
