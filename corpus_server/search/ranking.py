"""Orders candidate notes, and the passages within them."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.search.lexicon import Lexicon
from corpus_server.search.query import Concept, Query
from corpus_server.search.tuning import T

_NEAR_CHARACTERS = 20
_MAX_LINKS_FOLLOWED = 30


class Match(Struct, gc=False):
    note: Note
    score: float
    passages: dict[int, float]  # the score of each passage that has one
    coverage: float = 0.0  # the share of the question's weight in the best passage and the note's names
    named: bool = False
    similarity: float = 0.0
    via: str | None = None

    @property
    def best_passages(self) -> list[int]:
        ranked = sorted(self.passages, key=lambda index: -self.passages[index])
        return ranked or list(range(min(len(self.note.passages), 1)))


Similarities = Mapping[str, Mapping[int, float]]  # by path, then by passage


def rank(query: Query, candidates: Iterable[str], lexicon: Lexicon, similar: Similarities) -> list[Match]:
    scorer = _Scorer(query, lexicon)
    called = (p for c in query.rarest_first[:4] for t in c.terms for p in lexicon.called.get(t, [])[:5])
    paths = dict.fromkeys([*scorer.named, *candidates, *called, *similar])
    matches = {path: scorer.score(path) for path in paths}
    _add_similarity(matches, similar)
    if T.neighbour:
        col = lexicon.collection
        top = {m.note.path: m.score for m in sorted(matches.values(), key=lambda m: -m.score)[:20]}
        for path in top:
            near = {e.target.path for e in col.outgoing(matches[path].note)} | {
                e.source.path for e in col.incoming(matches[path].note)
            }
            matches[path].score += T.neighbour * sum(top.get(p, 0) for p in near) / (len(near) + 3) ** 0.5
    _follow_links(matches, scorer)
    return sorted(
        (match for match in matches.values() if match.score > 0), key=lambda m: (-m.score, m.note.path)
    )


def rank_within(query: Query, note: Note, lexicon: Lexicon) -> Match:
    return _Scorer(query, lexicon).score(note.path)


def _saturated(count: float, length: float) -> float:
    """BM25's curve: each further occurrence adds less."""
    return count * (T.k1 + 1) / (count + T.k1 * length)


class _Scorer:
    def __init__(self, query: Query, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        distinct = {concept.terms: concept for concept in query.concepts}.values()
        self.total = sum(concept.weight for concept in distinct) or 1.0
        self.concepts = [(c, [f" {term} " for term in c.terms]) for c in distinct if c.found]
        self.named = _named_notes([c for c in query.concepts if not c.minor], lexicon)

    def score(self, path: str) -> Match:
        lexicon = self.lexicon
        terms = lexicon.terms[path]
        body, ends = terms.body, terms.ends
        names, about = f" {' '.join(terms.names)} ", f" {terms.about} "
        link_words = lexicon.link_words.get(path, "")
        length = 1 - T.b_note + T.b_note * len(body) / lexicon.mean_note
        whole = in_names = names_score = 0.0
        matched = False
        passages: dict[int, float] = {}
        covered: dict[int, float] = {}
        spots: list[tuple[Concept, list[int]]] = []
        for concept, needles in self.concepts:
            places: list[int] = []
            is_name, labelled = False, 0.0
            for needle in needles:
                place = body.find(needle)
                while place >= 0:
                    places.append(place)
                    place = body.find(needle, place + 1)
                is_name = is_name or needle in names
                labelled += T.about_tf * (needle in about) + T.link_tf * (needle in link_words)
            if not (places or is_name or labelled):
                continue
            matched = matched or not concept.minor
            weight = concept.weight
            whole += weight * _saturated(len(places) / length + T.title_tf * is_name + labelled, 1)
            base = _saturated(T.passage_title, 1) if is_name else 0.0
            in_names += weight * is_name
            names_score += weight * base
            counts: dict[int, int] = {}
            for place in places:
                index = bisect_right(ends, place)
                counts[index] = counts.get(index, 0) + 1
            for index, count in counts.items():
                size = ends[index] - (ends[index - 1] if index else 0)
                relative = 1 - T.b_passage + T.b_passage * size / lexicon.mean_passage
                gain = _saturated(count / relative + T.passage_title * is_name, 1) - base
                passages[index] = passages.get(index, 0.0) + weight * gain
                covered[index] = covered.get(index, 0.0) + weight * (not is_name)
            if places and not concept.minor:
                spots.append((concept, places))
        note = lexicon.collection.notes[path]
        if not matched:
            return Match(note, 0.0, {})
        _reward_nearness(spots, ends, passages)
        if ends:
            passages[0] = passages.get(0, 0.0) + T.lead * whole  # a note's opening says what it is about
        passages = {index: score + names_score for index, score in passages.items()}
        score = (
            T.note * whole
            + T.passage * max(passages.values(), default=names_score)
            + self.named.get(path, 0.0)
        )
        score *= 1 + T.popular * math.log1p(len(lexicon.collection.incoming(note)))
        coverage = (in_names + max(covered.values(), default=0.0)) / self.total
        score *= coverage**T.coord * (1 + T.longer * math.log1p(len(body) / lexicon.mean_note))
        return Match(note, score, passages, coverage, self.named.get(path, 0.0) > 0)


def _reward_nearness(
    spots: list[tuple[Concept, list[int]]], ends: Sequence[int], scores: dict[int, float]
) -> None:
    """Words that stand together in the question and in a passage."""
    for (first, places), (second, others) in pairwise(spots):
        near = set()
        for place in places:
            after = bisect_right(others, place - _NEAR_CHARACTERS)
            if after < len(others) and others[after] <= place + _NEAR_CHARACTERS:
                near.add(bisect_right(ends, place))
        for index in near:
            scores[index] += T.near * (first.weight + second.weight)


def _named_notes(concepts: Sequence[Concept], lexicon: Lexicon) -> dict[str, float]:
    """Notes whose whole title or alias is in the question, unless as part of a longer one."""
    spans: dict[tuple[int, int], list[str]] = {}
    for start, concept in enumerate(concepts):
        for name, path in (entry for term in concept.terms for entry in lexicon.names.get(term, ())):
            following = concepts[start : start + len(name)]
            if len(following) == len(name) and all(
                t in c.terms for t, c in zip(name, following, strict=True)
            ):
                spans.setdefault((start, start + len(name)), []).append(path)
    named: dict[str, float] = {}
    for (start, end), paths in spans.items():
        if not any(s <= start and end <= e and e - s > end - start for s, e in spans):
            words = concepts[start:end]
            boost = sum(c.weight * (T.named if c.name else T.named_lower) for c in words)
            named |= {path: max(boost, named.get(path, 0.0)) for path in paths}
    return named


def _add_similarity(matches: dict[str, Match], similar: Similarities) -> None:
    """Meaning counts on the same scale as the best match by words."""
    scale = max((match.score for match in matches.values()), default=0.0) or 1.0
    best = max((value for passages in similar.values() for value in passages.values()), default=0.0)
    floor = best - T.sem_floor
    for path, passages in similar.items():
        match = matches[path]
        match.similarity = max(passages.values())
        gains = {
            index: T.semantic * scale * max(value - floor, 0) / T.sem_floor
            for index, value in passages.items()
        }
        match.score += max(gains.values())
        for index, gain in gains.items():
            match.passages[index] = match.passages.get(index, 0.0) + gain


def _follow_links(matches: dict[str, Match], scorer: _Scorer) -> None:
    """What the best notes link to is likely to matter, the more so the fewer links they have."""
    collection = scorer.lexicon.collection
    best = sorted(matches.values(), key=lambda match: -match.score)[: int(T.sources)]
    for source, score in [(match, match.score) for match in best if match.score > 0]:
        targets = dict.fromkeys(edge.target.path for edge in collection.outgoing(source.note))
        share = (T.linked_named if source.named else T.linked) / len(targets or [0]) ** T.spread
        for path in list(targets)[:_MAX_LINKS_FOLLOWED]:
            target = matches.get(path) or matches.setdefault(path, scorer.score(path))
            gain = max(score - target.score, 0) * share
            if gain > target.score:
                target.via = source.note.path
            target.score += gain
