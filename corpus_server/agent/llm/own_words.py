"""The owner's own sentences behind those that a draft lost, each run of them as a quotation with its source."""

from collections.abc import Mapping, Sequence

from corpus_server.agent.grounding.check import Statement
from corpus_server.agent.grounding.originals import ENOUGH_SHARED, Original, Originals
from corpus_server.agent.grounding.rules import COMMITS
from corpus_server.agent.llm.draft import Checked
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.tools.results import Excerpt

MAX_QUOTATIONS = 3


def own_words(
    lost: Sequence[Checked], kept: Sequence[Checked], passages: Mapping[int, Excerpt], question: str
) -> list[Quotation]:
    """Return what the lost sentences retold and the kept ones do not say.

    Code is quoted only where the model wrote some, which it is told to do only when asked for code.
    """
    with_code = any(sentence.statement.is_code for sentence in [*lost, *kept])
    said = " ".join(sentence.statement.text for sentence in kept)
    positions: dict[int, set[int]] = {}
    for sentence in lost:
        if sentence.verdict.problem == COMMITS or not (sentence.statement.is_cited or sentence.statement.is_code):
            continue
        for original in _retold(sentence.statement, passages, question, said, with_code=with_code):
            positions.setdefault(original.n, set()).add(original.position)
    quotations = []
    for n, chosen in positions.items():
        sentences = list(split(passages[n]))
        for run in _runs(sorted(chosen)):
            quotations.append(Quotation(passages[n], [sentences[position] for position in run]))
    return quotations[:MAX_QUOTATIONS]


def _retold(
    statement: Statement, passages: Mapping[int, Excerpt], question: str, said: str, *, with_code: bool
) -> list[Original]:
    """Return the owner's sentences that a statement retells, with those that they need to make sense.

    A sentence is left out if `said`, the text that is kept, already covers it.
    """
    cited = {passage: passages[passage] for passage in statement.passages if passage in passages}
    if not cited:
        return []
    originals = Originals(cited, with_code=with_code)
    chosen = []
    for original in originals.retold(statement.text, least=ENOUGH_SHARED, asked=question):
        # With nothing kept, a translation's passage is worth quoting though they share no word.
        is_near = not said or originals.bears_on(original, statement.text, question)
        if is_near and not originals.is_covered(original, said):
            chosen += [original, *originals.leaned_on(original)]
    # A line that only announces code says nothing without it.
    if not with_code:
        chosen = [original for original in chosen if not original.text.endswith(":") or originals.leaned_on(original)]
    return chosen


def _runs(positions: Sequence[int]) -> list[list[int]]:
    """Group positions that follow each other: [1, 2, 5] gives [[1, 2], [5]]."""
    runs: list[list[int]] = []
    for position in positions:
        if runs and runs[-1][-1] == position - 1:
            runs[-1].append(position)
        else:
            runs.append([position])
    return runs
