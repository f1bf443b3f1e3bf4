"""Questions that the notes did not answer well, grouped, until the notes do."""

from msgspec import Struct

from corpus_server.agent.quoting.answer import SURE
from corpus_server.conversations.review import Review, Shortfall
from corpus_server.corpus.text import fold
from corpus_server.index.languages import WORD, analyse
from corpus_server.index.library import Library
from corpus_server.search.answering import find_answer
from corpus_server.search.filler import is_filler
from corpus_server.search.finder import Finder
from corpus_server.search.subject import Subject
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS

MAX_GAPS = 200
ALIKE = 0.6  # the share of their words that two questions must have in common


class Gap(Struct):
    asked: list[Shortfall]  # newest first
    terms: frozenset[str]

    @property
    def id(self) -> str:
        return self.asked[-1].turn

    @property
    def wordings(self) -> list[str]:
        """Commonest first."""
        questions = [one.question for one in reversed(self.asked)]
        return sorted(dict.fromkeys(questions), key=lambda question: -questions.count(question))

    @property
    def roles(self) -> list[str]:
        return sorted({one.role for one in self.asked})

    @property
    def reasons(self) -> list[str]:
        return sorted({one.reason for one in self.asked})


class GapCount(Struct, frozen=True):
    question: str
    count: int


def open_gaps(review: Review, library: Library, finder: Finder) -> list[Gap]:
    """Most asked first."""
    groups: list[Gap] = []
    for asked in review.shortfalls():
        words = " ".join(word for word in WORD.findall(asked.question[:500]) if not is_filler(word, "en"))
        terms = frozenset(analyse(words, "en").split() or [fold(asked.question)])
        alike = (gap for gap in groups if len(terms & gap.terms) >= ALIKE * len(terms | gap.terms))
        if gap := next(alike, None):
            gap.asked.append(asked)
        else:
            groups.append(Gap([asked], terms))
    groups.sort(key=lambda gap: -len(gap.asked))
    return [gap for gap in groups[:MAX_GAPS] if not _is_answered(gap, review, library, finder)]


def counts(gaps: list[Gap]) -> list[GapCount]:
    return [GapCount(gap.wordings[0], len(gap.asked)) for gap in gaps]


def _is_answered(gap: Gap, review: Review, library: Library, finder: Finder) -> bool:
    """For each role that asked, there is now a strong match that its last failed turn did not have."""
    for asked in {one.role: one for one in reversed(gap.asked)}.values():
        scope = library.scope(review.audience_of(asked))
        question, seen = asked.question[:MAX_QUERY_CHARACTERS], review.evidence_of(asked.turn)
        found = finder.find(scope, question, 1)
        # The cheap search comes first, since most gaps have nothing new.
        for effort in (0.0, 1.0):
            findings = find_answer(found, Subject(), effort=effort)
            if all(one.note.text_of(one.note.passages[one.piece.passage]) in seen for one in findings.best_first[:1]):
                return False
        if findings.covered * findings.chances[0] < SURE:
            return False
    return True
