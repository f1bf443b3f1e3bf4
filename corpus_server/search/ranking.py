"""Orders the candidates: by their words, by meaning if that is on, and by the links from the best of them."""

from corpus_server.index.vectors import Nearness
from corpus_server.search.query import Query
from corpus_server.search.scoring import Match, Scorer

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
NEAREST_PASSAGES = 60
MEANING_WEIGHT = 45.0  # for each unit of similarity above that of the last of the nearest passages
MIN_SIMILARITY = 0.15
CALLING_WORDS = 4  # so many of the question's rarest words are looked for in the labels of links
CALLED_NOTES = 5  # for each term that is found there
FOLLOWED_NOTES = 3
FOLLOWED_LINKS = 30  # from each of those notes
LINK_SHARE = 0.25  # how much of its gap to the linking note a linked note makes up
NAMED_LINK_SHARE = 0.9  # the same, where the question names the linking note
LINK_DILUTION = 0.2  # the share is divided by the number of linked notes, to this power


def rank(query: Query, scored: dict[str, Match], scorer: Scorer, nearness: Nearness | None) -> list[Match]:
    """Return the matches, best first, with the notes that the question names or that meaning or links bring in."""
    called: list[str] = []  # the targets of links whose labels have one of the question's rarest words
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


def _get_or_add(matches: dict[str, Match], path: str, scorer: Scorer) -> Match:
    if path not in matches:
        matches[path] = scorer.score(path)
    return matches[path]


def _add_meaning(matches: dict[str, Match], scorer: Scorer, nearness: Nearness) -> None:
    """Raise each note's score by how far its nearest passage stands out from the other near ones."""
    nearest = nearness.nearest(NEAREST_PASSAGES)
    floor = MIN_SIMILARITY
    if len(nearest) == NEAREST_PASSAGES:
        _, _, last_similarity = nearest[-1]
        floor = max(last_similarity, MIN_SIMILARITY)
    # In reverse, so that each note is left with its nearest passage.
    best = {note.path: (index, similarity) for note, index, similarity in reversed(nearest) if similarity > floor}
    for path, (index, similarity) in best.items():
        match = _get_or_add(matches, path, scorer)
        match.by_meaning = MEANING_WEIGHT * (similarity - floor)
        match.score += match.by_meaning
        match.nearness = similarity
        match.passages.setdefault(index, 0.0)  # for its snippet, if no word is there


def _follow_links(matches: dict[str, Match], scorer: Scorer) -> None:
    """Raise the scores of the notes that the best ones link to, the more so the fewer links those have."""
    # The scores are taken first, since one of these notes may raise another's.
    sources = [(match, match.score) for match in _best(matches)[:FOLLOWED_NOTES]]
    for source, source_score in sources:
        targets = list(dict.fromkeys(edge.target.path for edge in scorer.lexicon.collection.outgoing(source.note)))
        share = NAMED_LINK_SHARE if source.note.path in scorer.named_properly else LINK_SHARE
        for path in targets[:FOLLOWED_LINKS]:
            target = _get_or_add(matches, path, scorer)
            gain = max(source_score - target.score, 0) * share / len(targets) ** LINK_DILUTION
            if gain > target.score and (source.by_words or source.via):
                target.via = source.note.path
            target.score += gain
