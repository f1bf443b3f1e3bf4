"""The second opinion: one call that asks the provider's model whether passages bear out some sentences."""

import re
from collections.abc import Mapping, Sequence

from corpus_server.agent import markers
from corpus_server.agent.evidence import as_tag, element
from corpus_server.agent.grounding.check import Statement
from corpus_server.agent.grounding.plain import without_bullet
from corpus_server.agent.grounding.yes_no import last_question
from corpus_server.agent.llm.metering import Meter
from corpus_server.agent.llm.prompt import owner_and_day, task_prompt
from corpus_server.agent.llm.providers.failures import ModelError
from corpus_server.agent.llm.sentences import END_OF_THOUGHT
from corpus_server.corpus.text import shorten
from corpus_server.tools.results import Excerpt

MAX_ASKED_CHARACTERS = 300
MAX_REASON_CHARACTERS = 300
NO_VERDICT = "the second opinion gave no verdict on it"
# One of the judge's lines: a statement's number, a colon and the verdict.
_LINE = re.compile(r"(?im)^[ \t*-]*(?P<n>\d{1,4})\**:(?P<verdict>.*)$")
_YES = re.compile(r"(?i)yes\.?")
_NO = re.compile(r"(?i)no\b\W*(?P<reason>.*)")


async def second_opinion(
    meter: Meter, statements: Sequence[Statement], passages: Mapping[int, Excerpt], question: str, owner: str
) -> list[str]:
    """Return for each statement why it is not borne out, or nothing if it is."""
    numbers: set[int] = set()
    for statement in statements:
        numbers.update(statement.passages)
    cited = sorted(numbers)
    elements = [as_tag(n, passages[n]) for n in cited]
    elements += [_as_claim(n, statement, question) for n, statement in enumerate(statements, 1)]
    session = meter.model.open(task_prompt("judge", "\n".join(elements), **owner_and_day(owner)), {})
    if session.size() > meter.model.room:
        raise ModelError("the passages for a second opinion do not fit in context_tokens")
    return read_reply(await meter.text(session), len(statements))


def _as_claim(n: int, statement: Statement, question: str) -> str:
    attributes = {
        "n": str(n),
        "cites": " ".join(map(str, statement.passages)),
        "before": _as_read(statement.before),
        "under": _as_read(statement.lead_in) if statement.lead_in != statement.before else "",
    }
    if statement.answers_yes_or_no:
        attributes["asked"] = shorten(last_question(question).strip(), MAX_ASKED_CHARACTERS)
    return element("claim", attributes, _as_read(statement.written))


def _as_read(sentence: str) -> str:
    return without_bullet(markers.without_markers(sentence)).strip()


def read_reply(reply: str, count: int) -> list[str]:
    """Return a problem or nothing for each claim. A claim passes only if each line with its number is a plain yes."""
    verdicts: dict[int, list[str]] = {n: [] for n in range(1, count + 1)}
    for line in _LINE.finditer(reply.rpartition(END_OF_THOUGHT)[2]):
        n = int(line["n"])
        if n in verdicts:
            verdicts[n].append(line["verdict"].strip(" \t\r*"))
    return [_problem(lines) for lines in verdicts.values()]


def _problem(verdicts: Sequence[str]) -> str:
    if verdicts and all(map(_YES.fullmatch, verdicts)):
        return ""
    for verdict in verdicts:
        refusal = _NO.match(verdict)
        if refusal:
            return shorten(refusal["reason"], MAX_REASON_CHARACTERS) or "its passages do not say that"
    return NO_VERDICT
