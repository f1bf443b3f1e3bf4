"""Questions that the notes did not answer well, grouped, until the notes do."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.agent.quoting.answer import SURE
from corpus_server.conversations.review import VOTED_DOWN, Review, Unanswered
from corpus_server.library.library import Library
from corpus_server.search.answers import same_question
from corpus_server.search.answers.answering import find_answer
from corpus_server.search.answers.same_question import Questions
from corpus_server.search.answers.subject import Subject
from corpus_server.search.answers.written import best_written, is_an_answer
from corpus_server.search.finder import Finder
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS

# Set by hand, not fitted.
MAX_GAPS = 200
COMPARED = 2  # a question is compared with so many gaps, the nearest
LEAST_NEARNESS = 0.6
SAME_GAP_CHANCE = 0.6  # two questions share a gap if they are at least this likely to ask the same


class Gap(Struct):
    asked: list[Unanswered]  # newest first

    @property
    def id(self) -> str:
        return self.asked[-1].id

    @property
    def wordings(self) -> list[str]:
        """The different ways in which it was asked, the commonest first."""
        questions = [asked.question for asked in reversed(self.asked)]
        return sorted(dict.fromkeys(questions), key=lambda question: -questions.count(question))

    @property
    def roles(self) -> list[str]:
        return sorted({asked.role for asked in self.asked})

    @property
    def reasons(self) -> list[str]:
        return sorted({asked.reason for asked in self.asked})


class GapCount(Struct, frozen=True):
    question: str
    count: int


def open_gaps(review: Review, library: Library, finder: Finder) -> list[Gap]:
    """Return the gaps that still wait for an answer, the most asked first."""
    groups: list[Gap] = []
    questions = finder.questions
    by_wording = dict[str, Gap]()
    for asked in reversed(review.unanswered()):  # oldest first, so that a gap keeps its id as it grows
        gap = by_wording.get(asked.question) or _gap_of(asked.question, groups, questions)
        if not gap:
            gap = Gap([])
            groups.append(gap)
        gap.asked.insert(0, asked)
        by_wording[asked.question] = gap
    groups.reverse()  # of gaps that were asked equally often, the newest comes first
    groups.sort(key=lambda gap: -len(gap.asked))
    return [gap for gap in groups[:MAX_GAPS] if any(still_waiting(gap, review, library, finder))]


def _gap_of(question: str, gaps: Sequence[Gap], questions: Questions) -> Gap | None:
    """Return the gap that a question belongs to, if any.

    It must match the gap's first question in both directions. Otherwise a broad question and a narrow one would be
    given the same answer.
    """
    firsts = [gap.asked[-1].question for gap in gaps]
    for at in questions.nearest(question, firsts, LEAST_NEARNESS)[:COMPARED]:
        if min(questions.chance(question, firsts[at]), questions.chance(firsts[at], question)) >= SAME_GAP_CHANCE:
            return gaps[at]
    return None


def counts(gaps: list[Gap]) -> list[GapCount]:
    return [GapCount(gap.wordings[0], len(gap.asked)) for gap in gaps]


def still_waiting(gap: Gap, review: Review, library: Library, finder: Finder) -> Iterator[list[Unanswered]]:
    """Yield a gap's questions for each kind of asker who still has no answer, the latest first.

    Askers are of one kind if they have the same role and the same invite's page.
    """
    one_of_each = {(question.role, question.invite): question for question in gap.asked}
    audience_of = {key: review.audience_of(question) for key, question in one_of_each.items()}
    askers: dict[tuple[str, str], list[Unanswered]] = {}
    for question in gap.asked:
        audience = audience_of[question.role, question.invite]
        askers.setdefault((audience.role, audience.home), []).append(question)
    for asked in askers.values():
        latest = asked[0]
        scope = library.scope(audience_of[latest.role, latest.invite])
        if not _is_answered(latest, review.evidence_of(latest.turn), scope, finder):
            yield asked


def _is_answered(asked: Unanswered, seen: set[str], scope: Scope, finder: Finder) -> bool:
    """Return whether the notes now have a strong answer, outside the passages `seen` by the turn that failed."""
    question = asked.question[:MAX_QUERY_CHARACTERS]
    found = finder.find(scope, question, 1)
    written, sameness = best_written(question, [match.note for match in found.matches], scope, finder.questions)
    if written and sameness >= same_question.SURE and not seen.issuperset(written.passage_texts):
        return True
    if asked.reason == VOTED_DOWN:  # the search was sure then too, so its word is not enough
        return False
    # The cheap search comes first, since most gaps have nothing new.
    for effort in (0.0, 1.0):
        findings = find_answer(found, Subject(), effort=effort)
        if not findings.best_first:
            return False
        best = findings.best_first[0]
        if best.note.text_of(best.note.passages[best.piece.passage]) in seen:
            return False
    answers_another_question = is_an_answer(best.note, scope)
    return not answers_another_question and findings.covered * findings.chances[0] >= SURE
