"""Orders the passages of the notes that were found."""

import math
import re
from collections.abc import Sequence

from corpus_server.corpus.note import Note
from corpus_server.search.scoring import Match

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_YOU = re.compile(r"(?i)\b(?:your?|u)\b")
_WANTS_A_VIEW = re.compile(r"(?i)\b(?:do you (?:think|know)|(?:would|can|could|how do) you|your (?:view|take|opinion))")


def best_passages(question: str, matches: Sequence[Match], pinned: Sequence[Note]) -> list[tuple[float, Note, int]]:
    """Likeliest to hold the answer first, each with its odds against the first."""
    personal = bool(_YOU.search(_WANTS_A_VIEW.sub("", question)))
    about_owner = {note.path for note in pinned}
    scored = [
        (_log_odds(match, index, personal) + 0.7 * (personal and match.note.path in about_owner), match.note, index)
        for match in matches
        for index in dict.fromkeys([*match.best_passages[:6], *range(min(len(match.note.passages), 3))])
    ]
    scored.sort(key=lambda entry: -entry[0])
    return [(math.exp(odds - scored[0][0]), note, index) for odds, note, index in scored]


def _log_odds(match: Match, index: int, personal: bool) -> float:
    note, scores, passage = match.note, match.passages, match.note.passages[index]
    text = note.text_of(passage)
    return (
        match.score
        + (scores.get(index, 0.0) - max(scores.values(), default=0.0))
        + 0.13 * (scores.get(index - 1, 0.0) + scores.get(index + 1, 0.0))  # a subject runs on over passages
        + 0.33 * math.log(len(text) + 20)
        - 0.3 * math.log(len(note.passages))
        + (0.3 if match.score else 5) / (1 + index)  # with nothing to go by, the opening
        + (-0.4 if note.blocks[passage.start].quoted else 1.2 * (personal and bool(_FIRST_PERSON.search(text))))
    )
