"""Orders the candidates: by their words, by meaning if that is on, and by the links from the best of them."""

from corpus_server.index.vectors import Nearness
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match, Scorer

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
NEAREST_PASSAGES = 60
MEANING_WEIGHT = 45.0  # for each unit of similarity above the least of those
MIN_SIMILARITY = 0.15
CALLING_WORDS = 4
CALLED_NOTES = 5
FOLLOWED_NOTES = 3
FOLLOWED_LINKS = 30
LINK_SHARE = 0.25
NAMED_LINK_SHARE = 0.9
LINK_DILUTION = 0.2


def rank(query: Query, scored: dict[str, Match], scorer: Scorer, nearness: Nearness | None) -> list[Match]:
    called: list[str] = []  # the notes that links call by the question's rarest words
    for concept in query.rarest_first[:CALLING_WORDS]:
        for term in concept.terms:
            called += scorer.lexicon.called.get(term, [])[:CALLED_NOTES]
    matches = scored | {path: scorer.score(path) for path in [*scorer.named, *called] if path not in scored}
    if nearness:
        _add_meaning(matches, scorer, nearness)
    _follow_links(matches, scorer)
    return _best(matches)


def _best(matches: dict[str, Match]) -> list[Match]:
    return sorted(
        (match for match in matches.values() if match.score > 0), key=lambda match: (-match.score, match.note.path)
    )


def _add_meaning(matches: dict[str, Match], scorer: Scorer, nearness: Nearness) -> None:
    nearest = nearness.nearest(NEAREST_PASSAGES)
    floor = max(nearest[-1][2], MIN_SIMILARITY) if len(nearest) == NEAREST_PASSAGES else MIN_SIMILARITY
    best = {note.path: (index, value) for note, index, value in reversed(nearest) if value > floor}
    for path, (index, value) in best.items():
        match = matches.get(path) or matches.setdefault(path, scorer.score(path))
        match.by_meaning = MEANING_WEIGHT * (value - floor)
        match.score += match.by_meaning
        match.nearness = value
        match.passages.setdefault(index, 0.0)  # for its snippet, if no word is there


def _follow_links(matches: dict[str, Match], scorer: Scorer) -> None:
    """Raise the scores of the notes that the best ones link to, the more so the fewer links those have."""
    for source, score in [(match, match.score) for match in _best(matches)[:FOLLOWED_NOTES]]:
        targets = list(dict.fromkeys(edge.target.path for edge in scorer.lexicon.collection.outgoing(source.note)))
        share = NAMED_LINK_SHARE if source.note.path in scorer.named_properly else LINK_SHARE
        for path in targets[:FOLLOWED_LINKS]:
            target = matches.get(path) or matches.setdefault(path, scorer.score(path))
            gain = max(score - target.score, 0) * share / len(targets) ** LINK_DILUTION
            if gain > target.score and (source.by_words or source.via):
                target.via = source.note.path
            target.score += gain
