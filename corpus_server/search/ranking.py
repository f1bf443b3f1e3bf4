"""Orders the candidates: by their words, by meaning if that is on, and by the links among them."""

from collections.abc import Iterable, Mapping, Sequence

from corpus_server.corpus.collection import Collection
from corpus_server.index.lexicon import Lexicon
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match, Scorer

PASSAGE_MEANING, NOTE_MEANING = 16.0, 5.0
MEANING_RANGE = 0.35  # how far below the best similarity a passage still gains
NEIGHBOURHOOD = 20
NEIGHBOUR_WEIGHT = 0.2
FOLLOWED_NOTES = 3
FOLLOWED_LINKS = 30
LINK_SHARE = 0.25
NAMED_LINK_SHARE = 0.9

Similarities = Mapping[str, Sequence[float]]  # of each passage, by path


def rank(query: Query, candidates: Iterable[str], lexicon: Lexicon, similar: Similarities) -> list[Match]:
    scorer = Scorer(query, lexicon)
    rare_terms = (term for concept in query.rarest_first[:4] for term in concept.terms)
    called = (path for term in rare_terms for path in lexicon.called.get(term, [])[:5])
    matches = {path: scorer.score(path) for path in dict.fromkeys([*scorer.named, *candidates, *called, *similar])}
    _add_meaning(matches, similar)
    _add_neighbours(_best(matches)[:NEIGHBOURHOOD], lexicon.collection)
    _follow_links(matches, scorer)
    return _best(matches)


def _best(matches: dict[str, Match]) -> list[Match]:
    return sorted((m for m in matches.values() if m.score > 0), key=lambda match: (-match.score, match.note.path))


def _add_meaning(matches: dict[str, Match], similar: Similarities) -> None:
    floor = max((max(values) for values in similar.values()), default=0) - MEANING_RANGE
    for path, values in similar.items():
        match = matches[path]
        by_words = max(match.passages.values(), default=0.0)
        for index, value in enumerate(values):
            if value > floor:
                match.passages[index] = match.passages.get(index, 0.0) + PASSAGE_MEANING * (value - floor)
        match.similarity = max(values)
        match.by_meaning = max(match.passages.values(), default=0.0) - by_words
        match.by_meaning += NOTE_MEANING * max(match.similarity - floor, 0)
        match.score += match.by_meaning


def _add_neighbours(best: list[Match], collection: Collection) -> None:
    """A note that is linked with other good matches is at the heart of the subject."""
    scores = {match.note.path: match.score**2 / best[0].score for match in best}
    for match in best:
        near = collection.neighbours(match.note)
        support = sum(score for path, score in scores.items() if path in near)
        match.score += NEIGHBOUR_WEIGHT * support / (len(near) + 3) ** 0.5


def _follow_links(matches: dict[str, Match], scorer: Scorer) -> None:
    """What the best notes link to is likely to matter, the more so the fewer links they have."""
    for source, score in [(match, match.score) for match in _best(matches)[:FOLLOWED_NOTES]]:
        targets = list(dict.fromkeys(edge.target.path for edge in scorer.lexicon.collection.outgoing(source.note)))
        share = NAMED_LINK_SHARE if source.note.path in scorer.named_properly else LINK_SHARE
        for path in targets[:FOLLOWED_LINKS]:
            target = matches.get(path) or matches.setdefault(path, scorer.score(path))
            gain = max(score - target.score, 0) * share / len(targets) ** 0.2
            if gain > target.score:
                target.via = source.note.path
            target.score += gain
