"""Which corrections bear on a question, for one reader."""

import logging
import sqlite3
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.corpus.note import Note
from corpus_server.corpus.pieces import Piece, pieces_of
from corpus_server.corrections.store import Correction, Corrections, Spot
from corpus_server.prepared.locating import Locator, words_of
from corpus_server.search.answers.candidates import Place
from corpus_server.search.answers.same_question import LEAST_NEARNESS, LIKELY, SURE
from corpus_server.search.finder import Finder

log = logging.getLogger(__name__)
# Set by hand, not fitted. `benchmarks/rewordings.py` shows what a change does.
COMPARED = 4  # so many corrected questions, the nearest, are compared with the one that is asked
LIKELIER_THAN_NOT = 0.5
MAX_BARRED = 50


class Located(Struct, frozen=True):
    """A Spot, found in one reader's view of its note."""

    note: Note
    language: str
    pieces: Sequence[Piece]

    @property
    def places(self) -> set[Place]:
        return {(self.note.path, piece.passage) for piece in self.pieces}

    @property
    def words(self) -> str:
        return " ".join(piece.words for piece in self.pieces)


def spot_of(note: Note, pieces: Sequence[Piece]) -> Spot:
    """Return the spot of some pieces that follow each other in one passage."""
    passage = note.passages[pieces[0].passage]
    texts = (note.blocks_of(passage)[piece.line].prose[piece.start : piece.end].strip() for piece in pieces)
    return Spot(note.path, " ".join(texts), passage.heading)


class Ruling(Struct, frozen=True):
    """What the corrections say about one question. At most one of the first four fields is filled."""

    instead: Sequence[Located] = ()  # the answer, however else it could be answered
    right: Sequence[Located] = ()  # the answer, if it comes to quoting
    # The next two were chosen for a question that is less surely this one, so a sure answer comes before them.
    likely: Sequence[Located] = ()  # it is more likely than not to be the same question
    near: Sequence[Located] = ()  # it is less likely than that
    barred: frozenset[Place] = frozenset()  # the passages that must not be quoted
    is_for_the_page: bool = False  # the words were chosen for the page that it is asked on

    @property
    def paths(self) -> set[str]:
        """The paths of the notes whose words it would answer with."""
        return {spot.note.path for spot in (*self.instead, *self.right, *self.likely, *self.near)}


class Rulings:
    def __init__(self, store: Corrections, finder: Finder) -> None:
        self._store = store
        self._finder = finder

    def locate(self, spot: Spot, scope: Scope) -> Located | None:
        """Find a spot in a reader's notes. Return None unless they can read those very words.

        The words must lie under the spot's heading, or else be in the note only once.
        """
        note = scope.collection.now_at(spot.path)
        if not note:
            return None
        language = self._finder.language(note)
        if spot.text:
            runs = Locator(note, language).runs_that_are(words_of(spot.text))
            under_its_heading = [run for run in runs if note.passages[run[0].passage].heading == spot.heading]
            only_one = runs if len(runs) == 1 else []
            fitting = under_its_heading or only_one
            pieces = fitting[0] if fitting else []
        else:
            pieces = []
            for index in range(len(note.passages)):
                pieces += pieces_of(note, index, language)
        return Located(note, language, pieces) if pieces else None

    def exactly(self, spot: Spot, scope: Scope) -> list[Spot]:
        """Widen a spot to the whole sentences that its words lie in, with one spot for each passage.

        A spot that is whole sentences already, or that cannot be found, comes back as it is.
        """
        note = scope.collection.now_at(spot.path)
        if not note or self.locate(spot, scope):
            return [spot]
        pieces = Locator(note, self._finder.language(note)).pieces_with(words_of(spot.text))
        by_passage = groupby(pieces, lambda piece: piece.passage)
        return [spot_of(note, list(run)) for _, run in by_passage] or [spot]

    def on(self, question: str, about: str, scope: Scope) -> Ruling:
        """Return what the owner has ruled for this question. Of two corrections that disagree, the later holds."""
        # The best so far: its precedence, the correction, and its words.
        answer: tuple[tuple[bool, bool, float], Correction, list[Located]] | None = None
        barred: set[Place] = set()
        for correction, located, chance in self._bearing_on(question, about, scope):
            places: set[Place] = set()
            for spot in located:
                places |= spot.places
            if correction.kind == "never":
                barred |= places
                continue
            # The very same question wins, then one asked in this role, then the likeliest. A tie goes to the newest.
            precedence = (chance == 1, correction.role == scope.role.name, chance)
            is_better = not answer or precedence > answer[0]
            if is_better and barred.isdisjoint(places):
                answer = (precedence, correction, located)
        ruling = Ruling(barred=frozenset(sorted(barred)[:MAX_BARRED]))
        if not answer:
            return ruling
        (_, _, chance), correction, located = answer
        ruling = replace(ruling, is_for_the_page=bool(correction.about))
        if chance < LIKELIER_THAN_NOT:
            return replace(ruling, near=located)
        if chance < SURE:
            return replace(ruling, likely=located)
        if correction.kind == "use":
            return replace(ruling, instead=located)
        return replace(ruling, right=located)

    def _bearing_on(self, question: str, about: str, scope: Scope) -> list[tuple[Correction, list[Located], float]]:
        """Return the corrections that may be about this question, and whose words the reader has, newest first.

        Each comes with those words, and the chance that its question is the same as this one.
        """
        questions = self._finder.questions
        candidates = [correction for correction in self._all() if _may_count(correction, about, scope)]
        compared: set[str] = set()
        bearing = []
        for at in questions.nearest(question, [correction.question for correction in candidates], LEAST_NEARNESS):
            correction = candidates[at]
            if len(compared) == COMPARED and correction.question not in compared:
                break
            located = list(filter(None, (self.locate(spot, scope) for spot in correction.spots)))
            if len(located) < len(correction.spots):
                continue
            compared.add(correction.question)
            chance = questions.chance(question, correction.question, " ".join(spot.words for spot in located))
            if chance > LIKELY:
                bearing.append((correction, located, chance))
        return sorted(bearing, key=lambda found: -found[0].created)

    def _all(self) -> list[Correction]:
        try:
            return self._store.all()
        except sqlite3.Error as error:
            log.warning("The corrections cannot be read: %s", error)
            return []


def _may_count(correction: Correction, about: str, scope: Scope) -> bool:
    """Return whether a correction can apply to this reader, who asks on the page `about`.

    They must have its notes. A correction made for an invite's own page, as of an application, applies only there.
    """
    collection = scope.collection
    if not correction.spots or not all(collection.now_at(spot.path) for spot in correction.spots):
        return False
    if correction.home and correction.home != scope.role.home:
        return False
    page = collection.now_at(correction.about)
    return not correction.about or bool(page and page.path == about)
