"""Scores one note against a question: BM25 over the whole note and over each of its passages."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.search.lexicon import Lexicon
from corpus_server.search.query import Concept, Query

K1 = 1.4
NOTE_B, PASSAGE_B = 0.6, 0.35
NOTE_WEIGHT, PASSAGE_WEIGHT = 1.2, 0.4
TITLE_OCCURRENCES = 2  # what a word in a title or alias is worth to its note
OPENING_BONUS = 0.2  # a note's first passage says what it is about
NEAR_BONUS, NEAR_CHARACTERS = 0.2, 20
NAMED_BONUS, NAMED_IN_LOWER_CASE_BONUS = 1.5, 0.2


class Match(Struct, gc=False):
    note: Note
    score: float
    passages: dict[int, float]  # the score of each passage that has one
    coverage: float = 0.0  # the share of the question's weight in the best passage and the note's names
    named: bool = False
    similarity: float = 0.0
    by_meaning: float = 0.0  # the part of the score that comes from it
    via: str | None = None

    @property
    def best_passages(self) -> list[int]:
        ranked = sorted(self.passages, key=lambda index: -self.passages[index])
        return ranked or list(range(min(len(self.note.passages), 1)))


def _saturated(count: float) -> float:
    """Each further occurrence adds less."""
    return count * (K1 + 1) / (count + K1)


class Scorer:
    def __init__(self, query: Query, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.named = _named_notes([concept for concept in query.concepts if not concept.minor], lexicon)
        self._total = sum(concept.weight for concept in query.distinct) or 1.0
        self._needles = [(c, [f" {term} " for term in c.terms]) for c in query.distinct if c.found]

    def score(self, path: str) -> Match:
        lexicon = self.lexicon
        note, terms = lexicon.collection.notes[path], lexicon.terms[path]
        body, ends = terms.body, terms.ends
        names = f" {' '.join(terms.names)} "
        labels = f" {terms.about} {lexicon.link_words.get(path, '')}"
        length = 1 - NOTE_B + NOTE_B * len(body) / lexicon.mean_note
        whole = in_names = 0.0
        matched = False
        passages: dict[int, float] = {}
        covered: dict[int, float] = {}
        spots: list[tuple[Concept, list[int]]] = []
        for concept, needles in self._needles:
            places: list[int] = []
            is_name = is_label = False
            for needle in needles:
                place = body.find(needle)
                while place >= 0:
                    places.append(place)
                    place = body.find(needle, place + 1)
                is_name, is_label = is_name or needle in names, is_label or needle in labels
            if not (places or is_name or is_label):
                continue
            matched = matched or not concept.minor
            whole += concept.weight * _saturated(len(places) / length + TITLE_OCCURRENCES * is_name + is_label)
            in_names += concept.weight * is_name
            counts: dict[int, int] = {}
            for place in places:
                index = bisect_right(ends, place)
                counts[index] = counts.get(index, 0) + 1
            for index, count in counts.items():
                size = ends[index] - (ends[index - 1] if index else 0)
                relative = 1 - PASSAGE_B + PASSAGE_B * size / lexicon.mean_passage
                # A word of the title counts once in every passage; that share is added to all below.
                gain = _saturated(count / relative + is_name) - is_name
                passages[index] = passages.get(index, 0.0) + concept.weight * gain
                covered[index] = covered.get(index, 0.0) + concept.weight * (not is_name)
            if places and not concept.minor:
                spots.append((concept, sorted(places)))
        if not matched:
            return Match(note, 0.0, {})
        _reward_nearness(spots, ends, passages)
        if ends:
            passages[0] = passages.get(0, 0.0) + OPENING_BONUS * whole
        passages = {index: score + in_names for index, score in passages.items()}
        score = NOTE_WEIGHT * whole + PASSAGE_WEIGHT * max(passages.values(), default=in_names)
        coverage = (in_names + max(covered.values(), default=0.0)) / self._total
        return Match(note, score + self.named.get(path, 0.0), passages, coverage, path in self.named)


def _reward_nearness(spots: list[tuple[Concept, list[int]]], ends: Sequence[int], scores: dict[int, float]) -> None:
    """Words that stand together in the question and in a passage."""
    for (first, places), (second, others) in pairwise(spots):
        near = set()
        for place in places:
            after = bisect_right(others, place - NEAR_CHARACTERS)
            if after < len(others) and others[after] <= place + NEAR_CHARACTERS:
                near.add(bisect_right(ends, place))
        for index in near:
            scores[index] += NEAR_BONUS * (first.weight + second.weight)


def _named_notes(concepts: Sequence[Concept], lexicon: Lexicon) -> dict[str, float]:
    """Notes whose whole title or alias is in the question, unless as part of a longer one."""
    spans: dict[tuple[int, int], list[str]] = {}
    for start, concept in enumerate(concepts):
        for name, path in (entry for term in concept.terms for entry in lexicon.names.get(term, ())):
            following = concepts[start : start + len(name)]
            if len(following) == len(name) and all(t in c.terms for t, c in zip(name, following, strict=True)):
                spans.setdefault((start, start + len(name)), []).append(path)
    named: dict[str, float] = {}
    for (start, end), paths in spans.items():
        if not any(s <= start and end <= e and e - s > end - start for s, e in spans):
            words = concepts[start:end]
            bonus = sum(word.weight * (NAMED_BONUS if word.name else NAMED_IN_LOWER_CASE_BONUS) for word in words)
            named |= {path: max(bonus, named.get(path, 0.0)) for path in paths[:50]}
    return named
