"""A model's reply, sentence by sentence, with what the check has made of each so far."""

from collections.abc import Mapping, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.grounding.check import Checker, Statement
from corpus_server.agent.grounding.plain import bullet_of, is_label, space_after
from corpus_server.agent.llm.sentences import END_OF_THOUGHT
from corpus_server.agent.turn import Verdict
from corpus_server.tools.results import Excerpt


class Checked(Struct):
    statement: Statement
    verdict: Verdict

    @property
    def has_passed(self) -> bool:
        return self.verdict.settled and not self.verdict.problem


class Draft:
    """A reply as it is checked. A rewrite begins with the sentences that have been shown.

    `add` and `finish` block, so never call them on the event loop.
    """

    def __init__(self, checker: Checker, passages: Mapping[int, Excerpt], shown: Sequence[Checked] = ()) -> None:
        self._checker = checker
        self._passages = passages
        self._shown = list(shown)
        self.sentences = list(shown)
        self.cut_short = False

    @property
    def verdicts(self) -> list[Verdict]:
        """The verdicts on its sentences, less those that were shown before this draft began."""
        return [sentence.verdict for sentence in self.sentences[len(self._shown) :]]

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.problem]

    @property
    def unsettled(self) -> list[Checked]:
        return [sentence for sentence in self.sentences if not sentence.verdict.settled]

    def ready(self, *, before_an_appeal: bool) -> list[Checked]:
        """Return the opening sentences that may be shown, up to the first that has failed.

        `before_an_appeal`, an unsettled sentence stops them too. A lead-in waits for something to stand under it.
        """
        ready = []
        for sentence in self.sentences:
            if sentence.verdict.problem or (before_an_appeal and not sentence.verdict.settled):
                break
            ready.append(sentence)
        while ready and is_label(ready[-1].statement.written):
            ready.pop()
        return ready

    def add(self, written: str) -> None:
        """Check one more sentence of the reply, and add it. A model's thinking and its repetitions are dropped."""
        if END_OF_THOUGHT in written:  # some servers put <think> in the prompt, so all so far was thinking
            self.sentences = list(self._shown)
            written = written.rpartition(END_OF_THOUGHT)[2].lstrip()
        if written.count("**") % 2:  # the other half may not be shown
            written = written.replace("**", "")
        if not written.strip() or any(Statement(written).text == shown.statement.text for shown in self._shown):
            return
        lead_in = self._lead_in()
        above = lead_in.statement.written if lead_in else ""
        if bullet_of(written).strip() and not markers.cited(written):
            written = _with_markers(written, markers.cited(above))
        before = self.sentences[-1].statement.written if self.sentences else ""
        statement = Statement(written, before, above, tuple(markers.cited(written)))
        self.sentences.append(Checked(statement, self._check(statement, lead_in)))

    def finish(self) -> None:
        """Check each sentence that has no marker against all that the others cite."""
        cited = dict.fromkeys(chain.from_iterable(sentence.statement.passages for sentence in self.sentences))
        usable = tuple(n for n in cited if n in self._passages and not self._passages[n].verbatim)
        for sentence in self.sentences:
            if not sentence.statement.is_cited and not sentence.has_passed:
                sentence.statement = replace(sentence.statement, passages=usable)
                verdict = self._checker.check(sentence.statement)
                sentence.verdict = replace(verdict, settled=verdict.by == "rule")

    def take_verdicts_of(self, earlier: "Draft") -> None:
        """Reuse the judge's verdicts on an earlier draft for the sentences that this draft repeats.

        A failure always carries over. A pass does so only with the same sentence before, lead-in and passages.
        """
        for judged in earlier.sentences:
            if judged.verdict.by != "judge":
                continue
            for sentence in self.unsettled:
                is_same = _wording(sentence.statement) == _wording(judged.statement)
                in_same_context = _context(sentence.statement) == _context(judged.statement)
                if is_same and (judged.verdict.problem or in_same_context):
                    sentence.verdict = judged.verdict

    def _check(self, statement: Statement, lead_in: Checked | None) -> Verdict:
        """Check a sentence. An item means what its lead-in makes of it, so under a doubted one it is doubted too."""
        verdict = self._checker.check(statement)
        if lead_in and not lead_in.has_passed and verdict.by != "rule":
            return replace(verdict, settled=False)
        return verdict

    def _lead_in(self) -> Checked | None:
        """Return the label under which the next sentence stands, if there is one."""
        for sentence in reversed(self.sentences):
            if is_label(sentence.statement.written):
                return sentence
            if sentence.statement.written.endswith("\n\n"):
                break
        return None


def _with_markers(written: str, numbers: Sequence[int]) -> str:
    if not numbers:
        return written
    cited = "".join(f"[{number}]" for number in numbers)
    return f"{written.rstrip()} {cited}{space_after(written)}"


def _wording(statement: Statement) -> tuple[str, list[int]]:
    return markers.without_markers(statement.written).strip(), markers.cited(statement.written)


def _context(statement: Statement) -> tuple[str, str, tuple[int, ...]]:
    return statement.before.strip(), statement.lead_in.strip(), statement.passages
