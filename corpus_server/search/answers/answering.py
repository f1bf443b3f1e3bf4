"""From a question to the pieces likeliest to answer it, and the chance that any does.

Each step is dearer and looks at fewer: words and vectors, and then the reranker.
"""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server.corpus.text import fold
from corpus_server.index.lexicon import Lexicon
from corpus_server.profile.pages import labels_of
from corpus_server.profile.profile import profile_of
from corpus_server.search.answers.candidates import Candidate, CandidateGatherer, Place, ranked
from corpus_server.search.answers.overview import overview_of
from corpus_server.search.answers.subject import Subject, addresses_owner, keeps_to, signs_of_following
from corpus_server.search.answers.weights import WEIGHTS, Depth, IsCovered, IsFollowUp
from corpus_server.search.finder import Found
from corpus_server.search.query import Concept, Query

if TYPE_CHECKING:
    from corpus_server.inference.networks import Reranker

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
MAX_QUESTION_CHARACTERS = 400
RERANKED_PIECES = 24
RERANKED_CHARACTERS = 4400
MIN_RERANKED = 4  # fewer say less than the vectors do
BEST_PIECES = 3
MOSTLY_NAMES = 0.35  # of a question's weight
# Bounds that the names in a question can set on the chance of an answer.
NOT_COVERED = 0.3  # at this chance, nothing is shown
ONLY_NEAR = 0.5  # at this chance, the closest notes are shown
WORDS_OF_A_FACT = 3  # a question with fewer telling words is a recruiter's shorthand
DECISIVE = 3.0  # how far the first piece of an overview is put ahead of the best one, in log-odds


class Findings(Struct, frozen=True):
    """The pieces that may answer a question, and the signs of whether any does."""

    best_first: list[Candidate]
    others: list[Candidate]  # those that were dropped on the way, best first
    depth: Depth
    cover: IsCovered
    follow: IsFollowUp | None  # None if no subject in view has a piece
    followed: bool  # the question keeps to the subject in view
    bounds: tuple[float, float]  # of `covered`, whatever the models say

    @property
    def covered(self) -> float:
        """The chance that the notes answer the question."""
        least, most = self.bounds
        if not self.best_first:
            return 0.0
        return min(max(self.cover.chance(WEIGHTS.cover[self.depth]), least), most)

    @property
    def chances(self) -> list[float]:
        """The chance that each piece of `best_first` is the answer, if any is."""
        return _chances(self.best_first)

    def odds_of(self, place: Place) -> float:
        """Return the odds that a passage holds the answer, against the likeliest one."""
        for candidate in self.best_first:
            if candidate.place == place:
                return math.exp(candidate.score - self.best_first[0].score)
        return 0.0


def find_answer(found: Found, subject: Subject, *, only_subject: bool = False, effort: float = 1.0) -> Findings:
    """Rank the pieces that may answer a question, and judge whether the notes cover it.

    With `only_subject`, no other note is looked at. `effort` is the share of the usual work that there is time for.
    """
    query = found.query
    networks = found.networks
    nearness = found.nearness if networks else None
    gatherer = CandidateGatherer(query, found.matches, found.lexicon, nearness, found.prepared)
    subject_paths = {note.path for note in subject.notes}

    def pieces(places: Iterable[Place]) -> list[Candidate]:
        return gatherer.pieces(place for place in places if place not in found.without)

    # Gather pieces inside the subject's notes and outside them, and rank them all by words and vectors.
    inside: list[Candidate] = []
    for note in subject.notes:
        inside += pieces(gatherer.within(note))
    outside: list[Candidate] = []
    if not only_subject:
        places = dict.fromkeys([*gatherer.anywhere(effort), *gatherer.among(profile_of(found.scope).pages)])
        outside = pieces((path, index) for path, index in places if path not in subject_paths)
    depth: Depth = "vectors" if networks else "words"
    every = ranked([*inside, *outside], WEIGHTS.fit[depth])
    best_first = every

    # Rerank the best of each side, so that the two can be compared.
    if networks and RERANKED_PIECES * effort >= MIN_RERANKED:
        sides = [side for side in (inside, outside) if side]
        best_first = []
        for side in sides:
            best_first += _shortlist(side, effort / math.sqrt(len(sides)))
        _rerank(found, best_first, networks.reranker)
        depth = "reranked"
        best_first = ranked(best_first, WEIGHTS.fit[depth])

    # Decide whether the question keeps to the subject. If it does, only the subject's pieces may answer.
    follow = signs_of_following(query, found.matches, subject, best_first, found.lexicon) if inside else None
    followed = only_subject or bool(follow and keeps_to(subject, follow, query))
    if followed:
        for candidate in inside:
            candidate.features.last_quoted = candidate.place == subject.last_quoted
            candidate.features.note = 0  # the subject is given, whichever note has the words
        of_subject = [candidate for candidate in best_first if candidate.note.path in subject_paths]
        best_first = ranked(of_subject, WEIGHTS.fit[depth])
    else:
        with_names = [candidate for candidate in best_first if not _lacks_asked_names(found, candidate.note.path)]
        best_first = with_names or best_first

    # A request such as "Tell me about Lantern" has one piece put well ahead of the rest.
    openings = inside if followed else every
    lead = overview_of(query, best_first, openings)
    if lead:
        was_dropped = all(candidate is not lead for candidate in best_first)
        if networks and depth == "reranked" and was_dropped:
            _rerank(found, [lead], networks.reranker)
        lead.score = best_first[0].score + DECISIVE
        best_first = [lead, *_without(best_first, [lead])]

    cover = cover_of(query, found.best_word_score, best_first, found.lexicon)
    cover.followed = followed
    background = pieces(subject.background) if followed else []
    bounds = _bounds(found, best_first, followed=followed)
    return Findings(best_first, [*background, *_without(every, best_first)], depth, cover, follow, followed, bounds)


def _bounds(found: Found, best_first: Sequence[Candidate], *, followed: bool) -> tuple[float, float]:
    """Return the least and the most that the chance of an answer may be, by the names in the question.

    No model tells Haskell from Python, so the names have the last word.
    """
    query = found.query
    names = _asked_names(found)
    if not names or not best_first:
        return 0.0, 1.0
    unknown = [name for name in names if not name.found]
    if query.share_of(unknown) >= MOSTLY_NAMES:
        # In lower case, a word counts as a name only because the dictionary lacks it.
        most = ONLY_NEAR if all(name.word.islower() for name in unknown) else NOT_COVERED
        return 0.0, most
    path = best_first[0].note.path
    if _lacks_asked_names(found, path) and not followed:
        return 0.0, ONLY_NEAR
    is_named = any(match.named and match.note.path == path for match in found.matches)
    least = ONLY_NEAR if is_named else 0.0
    return least, 1.0


def _asked_names(found: Found) -> list[Concept]:
    """Return the names and jargon in the question, but for the owner's own name."""
    owner = fold(found.scope.owner_name).split()
    return [concept for concept in found.query.telling if concept.name and fold(concept.word) not in owner]


def _lacks_asked_names(found: Found, path: str) -> bool:
    """Return whether much of the question is names that other notes have, and this note lacks."""
    lacking = [
        name for name in _asked_names(found) if name.found and found.lexicon.terms_in(path).isdisjoint(name.terms)
    ]
    return found.query.share_of(lacking) >= MOSTLY_NAMES


def _rerank(found: Found, candidates: Sequence[Candidate], reranker: "Reranker") -> None:
    """Set each candidate's `reranker` feature. Its score and its order are left as they are."""
    notes = {candidate.note.path: candidate.note for candidate in candidates}
    labels = {path: labels_of(note, found.scope.site) for path, note in notes.items()}
    texts = [
        f"{labels[candidate.note.path][candidate.piece.passage]} {candidate.piece.wording}" for candidate in candidates
    ]
    scores = reranker.score(found.query.text[-MAX_QUESTION_CHARACTERS:], texts)
    for candidate, score in zip(candidates, scores, strict=True):
        candidate.features.reranker = score


def _chances(best_first: Sequence[Candidate]) -> list[float]:
    odds = [math.exp(candidate.score - best_first[0].score) for candidate in best_first]
    total = sum(odds)
    return [odd / total for odd in odds]


def _shortlist(candidates: Sequence[Candidate], share: float) -> list[Candidate]:
    """Return the best candidates, as many as fit in this share of the reranker's pieces and characters."""
    chosen: list[Candidate] = []
    room = RERANKED_CHARACTERS * share
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score)[: round(RERANKED_PIECES * share)]:
        if room > 0:
            chosen.append(candidate)
            room -= len(candidate.piece.wording)
    return chosen


def _without(candidates: Sequence[Candidate], others: Sequence[Candidate]) -> list[Candidate]:
    taken = set(map(id, others))
    return [candidate for candidate in candidates if id(candidate) not in taken]


def _terms_at(place: Place, lexicon: Lexicon) -> set[str]:
    path, index = place
    terms = lexicon.terms[path]
    return {*terms.passage(index).split(), *terms.labels.split()}


def cover_of(query: Query, word_score: float, best_first: Sequence[Candidate], lexicon: Lexicon) -> IsCovered:
    """Gather the signs that the notes answer a question at all, from its best pieces."""
    best = best_first[:BEST_PIECES]
    if not best:
        return IsCovered()
    telling = query.telling
    about_owner = addresses_owner(query)
    asks_for_a_fact = len(telling) >= WORDS_OF_A_FACT and not about_owner
    chances = zip(best_first, _chances(best_first), strict=True)
    chance_of_the_best_passage = sum(chance for candidate, chance in chances if candidate.place == best[0].place)
    missing = 1 - query.share_in(lexicon.terms_in(best[0].note.path)) if telling else 0
    fits = [candidate.features for candidate in best]
    return IsCovered(
        base=1,
        words=word_score / lexicon.rarity(""),  # no note has the empty term, so its rarity is the greatest
        overlap=max(fit.overlap for fit in fits),
        missing=missing,
        missing_of_a_fact=missing if asks_for_a_fact else 0,
        unknown_name=any(concept.name and not concept.found for concept in telling),
        question_length=math.log1p(len(telling)),
        passage_overlap=max(query.share_in(_terms_at(candidate.place, lexicon)) for candidate in best),
        about_owner=about_owner,
        passage_chance=math.log(chance_of_the_best_passage),
        nearness=max(fit.sentence_nearness + fit.passage_nearness for fit in fits),
        reranker=max(fit.reranker for fit in fits),
        prepared=fits[0].prepared,
    )
