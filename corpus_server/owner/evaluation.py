"""How well a site answers a set of questions whose answers are known."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import msgspec
from msgspec import Struct

from corpus_server.access.scope import Audience
from corpus_server.agent.agent import Agent
from corpus_server.agent.turn import MAX_QUESTION_CHARACTERS, Answer, Request, Trace
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.tools.results import SearchResult
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Search

ANSWER_CHARACTERS = 700


class Case(Struct, frozen=True):
    question: str
    notes: tuple[str, ...] = ()  # none, if the notes do not answer it
    answers: tuple[str, ...] = ()


class Graded(Struct, frozen=True):
    case: Case
    hits: list[str]
    recall: float
    right: bool
    abstained: bool


class Measures(Struct, frozen=True):
    """Percentages, or None where no question is of that kind."""

    answerable: int
    unanswerable: int
    recall_at_5: float | None
    hit_at_5: float | None
    right: float | None
    abstained: float | None


def read_cases(file: Path) -> list[Case]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise AskmeError(f"Cannot read {file}: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from error
    cases = []
    for number, line in enumerate(lines, 1):
        try:
            cases += [msgspec.json.decode(line, type=Case)] if line.strip() else []
        except msgspec.MsgspecError as error:
            raise AskmeError(f"{file}, line {number}: {error}") from error
    if not cases:
        raise AskmeError(f'{file} has no questions. Write one a line: {{"question", "notes", "answers"}}.')
    return cases


async def grade(agent: Agent, sandbox: Sandbox, audience: Audience, case: Case) -> Graded:
    searched = await sandbox.call(audience, Search(case.question[:MAX_QUERY_CHARACTERS], 5))
    hits = [hit.path for hit in msgspec.json.decode(searched, type=SearchResult).hits]
    wanted = {fold(path).removesuffix(".md") for path in case.notes}
    request = Request(case.question[:MAX_QUESTION_CHARACTERS], audience)
    answer = await agent.answer(request, lambda event: None, Trace())
    right = abstained = False
    if isinstance(answer, Answer):
        opening = fold(re.sub(r"\\(.)", r"\1", answer.content[:ANSWER_CHARACTERS]))
        cites = any(fold(citation.path) in wanted for citation in answer.citations)
        right = cites and (not case.answers or any(fold(phrase) in opening for phrase in case.answers))
        abstained = answer.abstained
    return Graded(case, hits, len(wanted.intersection(map(fold, hits))) / max(len(wanted), 1), right, abstained)


def measures(graded: Sequence[Graded]) -> Measures:
    def percent(values: Sequence[float]) -> float | None:
        return round(100 * fmean(values), 1) if values else None

    answerable = [one for one in graded if one.case.notes]
    return Measures(
        answerable=len(answerable),
        unanswerable=len(graded) - len(answerable),
        recall_at_5=percent([one.recall for one in answerable]),
        hit_at_5=percent([one.recall > 0 for one in answerable]),
        right=percent([one.right for one in answerable]),
        abstained=percent([one.abstained for one in graded if not one.case.notes]),
    )
