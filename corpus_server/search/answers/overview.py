"""Chooses the first piece for a request for an overview, such as "Tell me about Lantern".

Any sentence of that note would do, so none stands out unless one is put first.
"""

import re
from collections.abc import Sequence

from corpus_server.search.answers.candidates import Candidate
from corpus_server.search.answers.subject import addresses_owner
from corpus_server.search.query import Query

_INVITES = re.compile(r"(?i)\b(?:tell me (?:\w+ ){0,3}about|describe)\b")
_ASKS_WHAT_IT_IS = re.compile(r"(?i)^(?:what|who)(?:\W?s| is| was| are| were)\b")
# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
MOSTLY_ITS_NAME = 0.6  # of `Match.titled`
AGREEING_PIECES = 3


def overview_of(query: Query, best_first: Sequence[Candidate], every: Sequence[Candidate]) -> Candidate | None:
    """Return the piece to lead with, if the question asks for an overview.

    That is the opening of the note that the question names. Failing that, after "tell me about" or "describe", it is
    the best piece, if the best few are all from one note.
    """
    invitation = _INVITES.search(query.text)
    if not best_first or not (invitation or _ASKS_WHAT_IT_IS.match(query.text.strip())):
        return None
    lead = next((candidate for candidate in every if candidate.features.opening >= MOSTLY_ITS_NAME), None)
    agreed = len({candidate.note.path for candidate in best_first[:AGREEING_PIECES]}) == 1
    if not lead and invitation and agreed:
        lead = best_first[0]
    if not invitation and addresses_owner(query):  # such as "What was your part in Lantern?"
        return None
    return lead
