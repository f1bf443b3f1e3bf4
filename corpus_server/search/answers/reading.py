"""The models' part: which of the candidates bear on the question, and which holds its answer."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from corpus_server.search.answers.candidates import Candidate

if TYPE_CHECKING:
    from corpus_server.inference.networks import Reader, Reranker

READ_PASSAGES = 3
READ_CHARACTERS = 1100  # in all; the reader costs four times what the reranker does
WINDOW_CHARACTERS = 450  # of one passage
NO_ANSWER = -15.0  # the reader's score for a piece that it did not see, and the least that it gives
MAX_QUESTION_CHARACTERS = 400


def rerank(question: str, candidates: Sequence[Candidate], reranker: "Reranker") -> None:
    scores = reranker.score(question[-MAX_QUESTION_CHARACTERS:], [one.piece.wording for one in candidates])
    for candidate, score in zip(candidates, scores, strict=True):
        candidate.features.reranker = score


def read(
    question: str, best_first: Sequence[Candidate], every: Sequence[Candidate], reader: "Reader"
) -> list[Candidate]:
    """Reads around the best pieces. Gives each window's likeliest piece, which may be one that was passed over."""
    windows = _windows(best_first, every)
    texts = [[window[0].piece.labels, *(one.piece.words for one in window)] for window in windows]
    asked = question[-MAX_QUESTION_CHARACTERS:].strip().rstrip("?.!")
    for candidate in best_first:
        candidate.features.reader = NO_ANSWER
    # It was trained on questions that are written out as such.
    for window, (in_labels, *scores) in zip(
        windows, reader.read(f"{asked[:1].upper()}{asked[1:]}?", texts), strict=True
    ):
        scores[0] = max(scores[0], in_labels)
        for candidate, score in zip(window, scores, strict=True):
            candidate.features.reader = max(score, NO_ANSWER)
    return [max(window, key=lambda one: one.features.reader) for window in windows]


def _windows(best_first: Sequence[Candidate], every: Sequence[Candidate]) -> list[list[Candidate]]:
    windows: list[list[Candidate]] = []
    seen: set[int] = set()
    room = READ_CHARACTERS
    for centre in best_first:
        if len(windows) == READ_PASSAGES or room <= 0:
            break
        if id(centre) not in seen:
            unread = [one for one in every if one.place == centre.place and id(one) not in seen]
            windows.append(_around(centre, unread))
            seen.update(map(id, windows[-1]))
            room -= len(centre.piece.labels) + sum(len(one.piece.words) for one in windows[-1])
    return windows


def _around(centre: Candidate, passage: Sequence[Candidate]) -> list[Candidate]:
    at = next(position for position, one in enumerate(passage) if one is centre)
    outward = sorted(range(len(passage)), key=lambda position: (abs(position - at), -position))
    sizes = accumulate(len(passage[position].piece.words) for position in outward)
    kept = {at, *(position for position, size in zip(outward, sizes, strict=True) if size <= WINDOW_CHARACTERS)}
    return [passage[position] for position in sorted(kept)]
