"""How likely it is that the notes cover a question."""

from collections.abc import Sequence

from corpus_server.search.query import Query
from corpus_server.search.ranking import Match

WEAK = 0.5


def strength(query: Query, matches: Sequence[Match]) -> float:
    return max((match.coverage for match in matches[:3]), default=0.0)
