"""From a question to the pieces likeliest to answer it, and the chance that any does.

Each step is dearer and looks at fewer: words and vectors, then the reranker, then the reader.
"""

import math
from collections.abc import Sequence

from msgspec import Struct

from corpus_server.index.lexicon import Lexicon
from corpus_server.search.answers.candidates import Candidate, CandidateGatherer, Place, ranked
from corpus_server.search.answers.overview import overview_of
from corpus_server.search.answers.reading import read, rerank
from corpus_server.search.answers.subject import Subject, addresses_owner, signs_of_following
from corpus_server.search.answers.weights import WEIGHTS, Depth, IsCovered, IsFollowUp
from corpus_server.search.finder import Found
from corpus_server.search.query import Query

RERANKED_PIECES = 24
RERANKED_CHARACTERS = 4400
MIN_RERANKED = 4  # fewer say less than the vectors do
BEST_PIECES = 3
DECISIVE = 3.0  # a lead, in log-odds


class Findings(Struct, frozen=True):
    best_first: list[Candidate]
    others: list[Candidate]  # those that were dropped on the way, best first
    depth: Depth
    cover: IsCovered
    follow: IsFollowUp | None
    followed: bool  # the question keeps to the subject in view

    @property
    def covered(self) -> float:
        return self.cover.chance(WEIGHTS.cover[self.depth]) if self.best_first else 0.0

    @property
    def chances(self) -> list[float]:
        """That each piece is the answer, if any is."""
        return _chances(self.best_first)

    def odds_of(self, place: Place) -> float:
        """That a passage holds the answer, against the likeliest one."""
        own = (math.exp(one.score - self.best_first[0].score) for one in self.best_first if one.place == place)
        return next(own, 0.0)


def find_answer(found: Found, subject: Subject, *, only_subject: bool = False, effort: float = 1.0) -> Findings:
    """`effort` is the share of the usual work that there is time for."""
    query, networks = found.query, found.networks
    gatherer = CandidateGatherer(query, found.matches, found.lexicon, found.nearness if networks else None)
    paths = {note.path for note in subject.notes}
    inside = gatherer.pieces(place for note in subject.notes for place in gatherer.within(note))
    outside = (
        [] if only_subject else gatherer.pieces(place for place in gatherer.anywhere(effort) if place[0] not in paths)
    )
    depth: Depth = "vectors" if networks else "words"
    best_first = every = ranked([*inside, *outside], WEIGHTS.fit[depth])

    if networks and RERANKED_PIECES * effort >= MIN_RERANKED:
        sides = [side for side in (inside, outside) if side]
        best_first = [one for side in sides for one in _shortlist(side, effort / math.sqrt(len(sides)))]
        rerank(query.with_hint, best_first, networks.reranker)
        depth = "reranked"
        best_first = ranked(best_first, WEIGHTS.fit[depth])

    follow = signs_of_following(query, found.matches, subject, best_first, found.lexicon) if inside else None
    followed = only_subject or bool(follow and follow.weighed(WEIGHTS.follow[depth]) > 0)
    if followed:
        for candidate in inside:
            candidate.features.last_quoted = candidate.place == subject.last_quoted
            candidate.features.note = 0  # the subject is given, whichever note has the words
        best_first = ranked((one for one in best_first if one.note.path in paths), WEIGHTS.fit[depth])

    if networks and networks.reader and effort == 1:
        likeliest = read(query.text, best_first, [*inside, *outside], networks.reader)
        new = _without(likeliest, best_first)
        rerank(query.with_hint, new, networks.reranker)
        depth = "read"
        best_first = ranked([*best_first, *new], WEIGHTS.fit[depth])

    if lead := overview_of(query, best_first, inside if followed else every):
        if networks and depth != "vectors" and _without([lead], best_first):
            rerank(query.with_hint, [lead], networks.reranker)
        lead.score = best_first[0].score + DECISIVE
        best_first = [lead, *_without(best_first, [lead])]
    cover = _cover(query, found.best_word_score, best_first, found.lexicon)
    cover.followed = followed
    background = gatherer.pieces(subject.background) if followed else []
    return Findings(best_first, [*background, *_without(every, best_first)], depth, cover, follow, followed)


def _chances(best_first: Sequence[Candidate]) -> list[float]:
    odds = [math.exp(one.score - best_first[0].score) for one in best_first]
    total = sum(odds)
    return [one / total for one in odds]


def _shortlist(candidates: Sequence[Candidate], share: float) -> list[Candidate]:
    chosen: list[Candidate] = []
    room = RERANKED_CHARACTERS * share
    for candidate in sorted(candidates, key=lambda one: -one.score)[: round(RERANKED_PIECES * share)]:
        if room > 0:
            chosen.append(candidate)
            room -= len(candidate.piece.wording)
    return chosen


def _without(candidates: Sequence[Candidate], others: Sequence[Candidate]) -> list[Candidate]:
    taken = set(map(id, others))
    return [candidate for candidate in candidates if id(candidate) not in taken]


def _terms_at(place: Place, lexicon: Lexicon) -> set[str]:
    terms = lexicon.terms[place[0]]
    return {*terms.passage(place[1]).split(), *terms.labels.split()}


def _cover(query: Query, word_score: float, best_first: Sequence[Candidate], lexicon: Lexicon) -> IsCovered:
    if not (best := best_first[:BEST_PIECES]):
        return IsCovered()
    telling, chances = query.telling, zip(best_first, _chances(best_first), strict=True)
    return IsCovered(
        base=1,
        words=word_score / lexicon.rarity(""),
        overlap=max(one.features.overlap for one in best),
        missing=1 - query.share_in(lexicon.terms_in(best[0].note.path)) if telling else 0,
        unknown_name=any(concept.name and not concept.found for concept in telling),
        question_length=math.log1p(len(telling)),
        passage_overlap=max(query.share_in(_terms_at(one.place, lexicon)) for one in best),
        common=bool(query.hint),
        hinted=max(one.features.hinted for one in best),
        about_owner=addresses_owner(query) or bool(query.hint),
        passage_chance=math.log(sum(chance for one, chance in chances if one.place == best[0].place)),
        nearness=max(one.features.sentence_nearness + one.features.passage_nearness for one in best),
        reranker=max(one.features.reranker for one in best),
        reader=max(one.features.reader for one in best),
    )
