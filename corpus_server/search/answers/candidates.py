"""The pieces that might answer a question, with what words and vectors say of each."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.pieces import Piece, pieces_of
from corpus_server.index.languages import analyse
from corpus_server.index.lexicon import Lexicon
from corpus_server.index.vectors import Nearness
from corpus_server.prepared.index import Near
from corpus_server.search.answers.weights import PieceFit
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
PASSAGES_BY_WORDS = 16
PASSAGES_BY_MEANING = 24
PASSAGES_OF_A_SUBJECT = 16
PASSAGES_OF_THE_PROFILE = 6
LEAST_SHARE = 0.4  # of the passages by words and by meaning, however busy the site: a provider still needs some
OPENING_PASSAGES = 2
FAR_BEHIND = -10.0  # the furthest that a note or passage counts as behind the best, in the ranker's log-odds
REMEMBERED_PASSAGES = 1000
MERELY_RELATED = 0.6  # the nearness up to which a prepared question counts for nothing

Place = tuple[str, int]  # a note's path, and one of its passages
_AnalysedPiece = tuple[Piece, frozenset[str], frozenset[str]]  # with its own terms, and those of its labels


class Candidate(Struct, gc=False):
    note: Note
    piece: Piece
    features: PieceFit
    score: float = 0.0

    @property
    def place(self) -> Place:
        return self.note.path, self.piece.passage


class CandidateGatherer:
    """Chooses passages for one question, with `anywhere`, `among` and `within`. `pieces` makes candidates of them."""

    def __init__(
        self,
        query: Query,
        matches: Sequence[Match],
        lexicon: Lexicon,
        nearness: Nearness | None,
        prepared: Sequence[Near],
    ) -> None:
        self._query = query
        self._matches = {match.note.path: match for match in matches}
        self._best_score = max((match.own_score for match in matches), default=0.0)
        self._lexicon = lexicon
        self._nearness = nearness
        self._prepared: dict[tuple[str, Piece], float] = {}  # the `prepared` feature, by path and piece
        for near in reversed(prepared):  # so that the nearest counts
            if near.nearness > MERELY_RELATED:
                for piece in near.placed.pieces:
                    self._prepared[near.placed.note.path, piece] = near.nearness - MERELY_RELATED

    @property
    def prepared(self) -> list[Place]:
        """The passages with words that were prepared for a question like this one."""
        return list(dict.fromkeys((path, piece.passage) for path, piece in self._prepared))

    def anywhere(self, effort: float) -> list[Place]:
        """Return the best passages of all notes: by words, by meaning, and by their prepared questions."""

        def by_words(place: Place) -> float:
            return sum(self._behind_best(place))

        share = max(effort, LEAST_SHARE)
        matched = []
        for path, match in self._matches.items():
            if match.by_words:
                for index in _likely(match):
                    matched.append((path, index))
        near = self._nearness.nearest(round(PASSAGES_BY_MEANING * share)) if self._nearness else []
        places = sorted(matched, key=by_words, reverse=True)[: round(PASSAGES_BY_WORDS * share)]
        return list(dict.fromkeys([*places, *((note.path, index) for note, index, _ in near), *self.prepared]))

    def among(self, pages: Sequence[Note]) -> list[Place]:
        """Return the nearest passages of the pages about the owner, which essays with a shared word would crowd out."""
        nearness = self._nearness
        if not nearness:
            return []
        similarities = {}
        for note in pages:
            for index in range(len(note.passages)):
                similarities[note.path, index] = max(nearness.of(note, index), default=0.0)
        return sorted(similarities, key=similarities.__getitem__, reverse=True)[:PASSAGES_OF_THE_PROFILE]

    def within(self, note: Note) -> list[Place]:
        """Return the passages of a short note, or a long one's opening and those that match best."""

        def nearness(index: int) -> float:
            if not self._nearness:
                return 0.0
            return max(self._nearness.of(note, index), default=0.0)

        match = self._matches.get(note.path)
        half = PASSAGES_OF_A_SUBJECT // 2
        by_meaning = sorted(range(len(note.passages)), key=nearness, reverse=True)
        prepared = [index for path, index in self.prepared if path == note.path]
        by_words = _likely(match)[:half] if match else ()
        chosen = dict.fromkeys([*prepared, *by_meaning[:half], *by_words, *by_meaning])
        return [(note.path, index) for index in chosen][:PASSAGES_OF_A_SUBJECT]

    def pieces(self, places: Iterable[Place]) -> list[Candidate]:
        candidates: list[Candidate] = []
        for place in places:
            candidates += self._of_passage(place)
        return candidates

    def _behind_best(self, place: Place) -> tuple[float, float]:
        """Return how far a passage's note is behind the best note, and the passage behind its note's best."""
        path, index = place
        match = self._matches.get(path)
        if not match:
            return max(-self._best_score, FAR_BEHIND), 0.0
        behind = match.passages.get(index, 0.0) - max(match.passages.values(), default=0.0)
        return max(match.own_score - self._best_score, FAR_BEHIND), max(behind, FAR_BEHIND)

    def _of_passage(self, place: Place) -> Iterator[Candidate]:
        """Yield each piece of a passage, with the features by which it is ranked."""
        path, index = place
        collection = self._lexicon.collection
        note = collection.notes[path]
        match = self._matches.get(path)
        pieces = collection.derive(_caching_analyser)(path, index, self._lexicon.terms[path].language)
        note_score, passage_words = self._behind_best(place)
        measured = self._nearness.of(note, index) if self._nearness else []
        passage_nearness, *piece_nearnesses = measured or [0.0] * (len(pieces) + 1)
        overlap_before = 0.0
        for position, ((piece, terms, label_terms), nearness) in enumerate(zip(pieces, piece_nearnesses, strict=True)):
            features = PieceFit(
                note=note_score,
                passage_words=passage_words,
                overlap=self._query.share_in(terms | label_terms),
                overlap_before=overlap_before,
                length=math.log(len(piece.words) + 1),
                opening=match.titled if match and index == position == 0 else 0.0,
                sentence_nearness=nearness,
                passage_nearness=passage_nearness,
                prepared=self._prepared.get((path, piece), 0.0),
            )
            yield Candidate(note, piece, features)
            overlap_before = features.overlap - self._query.share_in(label_terms)


def _likely(match: Match) -> list[int]:
    """Return a note's passages that match, and its opening, which stands in when only the title matches."""
    return list(dict.fromkeys([*match.best_passages, *range(min(len(match.note.passages), OPENING_PASSAGES))]))


def _caching_analyser(collection: Collection) -> Callable[[str, int, str], list[_AnalysedPiece]]:
    """Return a function that analyses passages, with a cache of its own that `derive` keeps with the collection."""

    @lru_cache(REMEMBERED_PASSAGES)
    def analysed(path: str, index: int, language: str) -> list[_AnalysedPiece]:
        """Return each piece of a passage, with its own terms and those of its labels."""
        pieces = pieces_of(collection.notes[path], index, language)
        labels = {text: frozenset(analyse(text, language).split()) for text in {piece.labels for piece in pieces}}
        return [(piece, frozenset(analyse(piece.words, language).split()), labels[piece.labels]) for piece in pieces]

    return analysed


def ranked(candidates: Iterable[Candidate], weights: PieceFit) -> list[Candidate]:
    """Set each candidate's score by these weights, and return the candidates, best first."""
    scored = list(candidates)
    for candidate in scored:
        candidate.score = candidate.features.weighed(weights)
    return sorted(scored, key=lambda candidate: -candidate.score)
