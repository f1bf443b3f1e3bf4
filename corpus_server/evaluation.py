"""How well a site answers a set of questions whose answers are known."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.scope import Audience
from corpus_server.agent.agent import Agent
from corpus_server.agent.turn import MAX_QUESTION_CHARACTERS, Answer, Exchange, Request, Trace, ignore_events
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.tools.results import SearchResult
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Search

# How far into an answer the expected phrase may lie, for the answer to be right, or right at a glance. Set by hand.
ANSWER_CHARACTERS = 700
GLANCE_CHARACTERS = 350
HITS = 5


class Case(Struct, frozen=True):
    question: str
    notes: tuple[str, ...] = ()  # the paths of the notes that answer it, if any do
    answers: tuple[str, ...] = ()  # phrases, one of which a right answer has
    before: tuple[str, ...] = ()  # the earlier questions of its conversation
    about: str = ""  # the note being read


class Graded(Struct, frozen=True):
    case: Case
    hits: list[str]  # the paths that search found
    recall: float  # the share of the case's notes that are among the hits
    right: bool = False
    right_at_a_glance: bool = False
    abstained: bool = False
    sure: bool = False
    answer: str = ""

    @property
    def fault(self) -> str:
        """What went wrong, in a word or two. Empty if nothing did."""
        if not self.case.notes:
            return "" if self.abstained else "answered"
        if self.right:
            return ""
        if not self.recall:
            return "not found"
        return "abstained" if self.abstained else "wrong"


class Measures(Struct, frozen=True):
    """Percentages, or None where no question is of that kind."""

    answerable: int
    unanswerable: int
    recall_at_5: float | None
    hit_at_5: float | None
    right: float | None
    abstained: float | None
    right_in_350: float | None
    sure_and_right: float | None
    sure_and_wrong: float | None


def read_cases(file: Path) -> list[Case]:
    """Read a file with one question a line, as JSON."""
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise AskmeError(f"Cannot read {file}: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from error
    cases = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                cases.append(msgspec.json.decode(line, type=Case))
        except msgspec.MsgspecError as error:
            raise AskmeError(f"{file}, line {number}: {error}") from error
    if not cases:
        raise AskmeError(f'{file} has no questions. Write one a line: {{"question", "notes", "answers"}}.')
    return cases


async def grade(agent: Agent, sandbox: Sandbox, audience: Audience, case: Case) -> Graded:
    """Search for one question and ask it, and compare both results with what is expected."""
    searched = await sandbox.call(audience, Search(case.question[:MAX_QUERY_CHARACTERS], HITS))
    hits = [hit.path for hit in msgspec.json.decode(searched, type=SearchResult).hits]
    wanted = {fold(path).removesuffix(".md") for path in case.notes}
    recall = len(wanted.intersection(map(fold, hits))) / max(len(wanted), 1)
    answer = await agent.answer(await request_for(agent, audience, case), ignore_events, Trace())
    if not isinstance(answer, Answer):
        return Graded(case, hits, recall, answer=answer.content)

    def right_within(characters: int) -> bool:
        opening = fold(re.sub(r"\\(.)", r"\1", answer.content[:characters]))  # without Markdown's backslashes
        cites = any(fold(citation.path) in wanted for citation in answer.citations)
        return cites and (not case.answers or any(fold(phrase) in opening for phrase in case.answers))

    right = right_within(ANSWER_CHARACTERS)
    at_a_glance = right_within(GLANCE_CHARACTERS)
    return Graded(
        case,
        hits,
        recall,
        right,
        at_a_glance,
        abstained=answer.abstained,
        sure=not (answer.abstained or answer.uncertain),
        answer=answer.content,
    )


async def request_for(agent: Agent, audience: Audience, case: Case) -> Request:
    """Ask a case's earlier questions, and return the request for its own."""
    request = Request("", audience, case.about)
    for question in case.before:
        reply = await agent.answer(replace(request, question=question), ignore_events, Trace())
        citations = reply.citations if isinstance(reply, Answer) else ()
        exchange = Exchange(question, reply.content, citations, case.about)
        request = replace(request, history=(*request.history, exchange))
    return replace(request, question=case.question[:MAX_QUESTION_CHARACTERS])


def measures(graded: Sequence[Graded]) -> Measures:
    """Sum graded questions up as percentages."""

    def percent(values: Sequence[float]) -> float | None:
        return round(100 * fmean(values), 1) if values else None

    answerable = [result for result in graded if result.case.notes]
    return Measures(
        answerable=len(answerable),
        unanswerable=len(graded) - len(answerable),
        recall_at_5=percent([result.recall for result in answerable]),
        hit_at_5=percent([result.recall > 0 for result in answerable]),
        right=percent([result.right for result in answerable]),
        abstained=percent([result.abstained for result in graded if not result.case.notes]),
        right_in_350=percent([result.right_at_a_glance for result in answerable]),
        sure_and_right=percent([result.sure and result.right for result in answerable]),
        sure_and_wrong=percent([result.sure and not result.right for result in graded]),
    )
