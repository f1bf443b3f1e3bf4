"""A model's text as it streams: cut into sentences, checked, and only then shown."""

import re
from collections.abc import Callable

from corpus_server.agent import markers
from corpus_server.agent.evidence import Citations, Evidence
from corpus_server.agent.grounding.check import Checker
from corpus_server.agent.turn import Verdict
from corpus_server.corpus.text import sentences

MAX_DRAFT_CHARACTERS = 20_000
_LINES = re.compile(r"[ \t]*(```+|~~~+)[^\n`]*\n(?:[\s\S]*?^[ \t]*\1[ \t]*$|[\s\S]*)\n*|[^\n]+\n*|\n+", re.M)
_TRAILING_MARKERS = re.compile(rf"(?:\s*{markers.MARKER}[.,;]?)+\s*")
_AFTER_MARKER = re.compile(r"(?<=[.!?] \[\d\] )|(?<=[.!?]\[\d\] )|(?<=\d\][.!?] )")
_INCOMPLETE = re.compile(
    r"(?i)[\s>*_#+-]*(?:\d{1,3}[.)]"
    r"|(?:yes|no|yeah|nope|absolutely|indeed|correct|of course|sure|certainly|exactly|definitely)[.!*]*)?\s*"
)
_MAY_END = re.compile(r"[.!?。！？\n]")


def split_sentences(text: str) -> list[str]:
    """Pieces that, joined, give the text back. A marker after a full stop stays with its sentence."""
    units: list[str] = []
    for line in _LINES.finditer(text):
        pieces = [line[0]] if line[1] else [p for s in sentences(line[0]) for p in _AFTER_MARKER.split(s) if p]
        for piece in pieces if "".join(pieces) == line[0] else [line[0]]:
            if units and (lead := _TRAILING_MARKERS.match(piece)) and not units[-1].endswith("\n"):
                units[-1] += lead[0]
                piece = piece[lead.end() :]
            # A list's number, or a bare "Yes.", is judged with what follows it.
            if units and not line[1] and (not piece.strip() or _INCOMPLETE.fullmatch(units[-1])):
                units[-1] += piece
            elif piece:
                units.append(piece)
    return units


class Draft:
    def __init__(self, checker: Checker, evidence: Evidence, show: Callable[[str], None]) -> None:
        self.text = ""
        self.verdicts: list[Verdict] = []
        self.citations = Citations(evidence)
        self.passed = ""
        self._checker = checker
        self._show = show
        self._pending = ""

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.problem]

    def feed(self, text: str) -> None:
        self.text += text
        if len(self.text) > MAX_DRAFT_CHARACTERS:
            raise OverflowError(f"the reply passed the limit of {MAX_DRAFT_CHARACTERS} characters")
        self._pending += text
        if _MAY_END.search(self._pending):
            *whole, self._pending = split_sentences(self._pending)
            # What has begun may yet turn out to be a marker of the sentence before it.
            if whole and re.fullmatch(r"[\[【][\d\s,;^–-]*", self._pending):
                self._pending = whole.pop() + self._pending
            for sentence in whole:
                self._judge(sentence)

    def finish(self) -> None:
        for sentence in split_sentences(self._pending):
            self._judge(sentence)
        self._pending = ""

    def _judge(self, sentence: str) -> None:
        """Nothing is shown after a failure, since what follows may lean on it."""
        if sentence.strip():
            self.verdicts.append(self._checker.check(sentence))
        if not self.failures:
            shown = self.citations.renumber(sentence)
            self.passed += shown
            if shown.strip():
                self._show(shown)
