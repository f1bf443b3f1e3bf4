"""How likely it is that the notes cover a question."""

import math
from collections.abc import Sequence

from corpus_server.index.lexicon import Lexicon
from corpus_server.search.query import Query
from corpus_server.search.related import presence
from corpus_server.search.scoring import Match

WEAK = 0.5
SURE = 0.75  # below this, the best note is the wrong one about as often as not


def strength(query: Query, matches: Sequence[Match], lexicon: Lexicon, *, pointed_at: bool) -> float:
    """A logistic model. Each feature is relative to the site, so one set of weights serves any size."""
    concepts = [concept for concept in query.distinct if concept.terms]
    if not matches or not concepts:
        return 0.0
    total = sum(concept.weight for concept in concepts)
    terms = lexicon.terms[matches[0].note.path]
    held = {*terms.body.split(), *terms.labels.split()}
    missing = [(concept, 1 - presence(concept.terms, concept.related, held)) for concept in concepts]
    coverage = max(match.coverage for match in matches[:3])
    similarity = max(match.similarity for match in matches[:3])
    odds = (
        -0.82
        + 0.35 * max(match.score - match.by_meaning for match in matches[:3])
        - 1.34 * math.log(lexicon.rarity("", 0))  # on a larger site, more matches by chance
        + 1.7 * coverage
        + 2.5 * pointed_at  # the visitor chose the note, so less needs to match
        - sum((3.2 if concept.name else 1.8) * concept.weight * lack for concept, lack in missing) / total
        - 1.5 * max((lack for concept, lack in missing if concept.name and not concept.found), default=0)
        + (9 * (similarity - 0.34) if similarity else 0)
    )
    return 1 / (1 + math.exp(-odds))
