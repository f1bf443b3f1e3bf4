"""A model's answer as a visitor gets it: each sentence kept, replaced by the owner's own, or left out."""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.evidence import Citations, Evidence
from corpus_server.agent.grounding.check import COMMITS, UNCITED, Checker
from corpus_server.agent.grounding.originals import Original, as_quotation
from corpus_server.agent.grounding.plain import is_label
from corpus_server.agent.grounding.speech import ANNOUNCES
from corpus_server.agent.quoting.answer import NOT_COVERED
from corpus_server.agent.turn import Verdict

MAX_OPENERS = 2  # uncited sentences that may lean on the citation after them
_BULLET = re.compile(r"\s*(?:(?:[-*+]|\d{1,3}[.)]) +)?")
_POINTS_BACK = re.compile(r"(?:It|Its|They|Their|He|His|She|Her|That|This|These|Those)\b")
NOT_THE_REST = "My notes don't cover the rest."
_END_OF_THOUGHT = "</think>"


class Draft:
    """`add` and `finish` block on the check. Each gives the pieces that may now be shown."""

    def __init__(self, checker: Checker, evidence: Evidence) -> None:
        self._checker = checker
        self._evidence = evidence
        self.cut_short = False
        self._begin()

    def _begin(self) -> None:
        self.verdicts: list[Verdict] = []
        self.citations = Citations(self._evidence)
        self._pieces: list[str] = []
        self._shown = 0
        self._openers: list[str] = []
        self._lead_ins: list[str] = []  # held until something follows them
        self._bullet = ""  # of an item whose first sentence was left out
        self._above = ""  # the lead-in of the list that is being written
        self._gap = False  # the last sentence was left out
        self._retold: set[Original] = set()
        self._said: set[Original] = set()  # word for word or nearly, by the model or in a quotation
        self._quoted: set[Original] = set()

    @property
    def content(self) -> str:
        return "".join(self._pieces).strip()

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.problem]

    @property
    def has_substance(self) -> bool:
        """Some sentence of the model's own passed, and is more than a courtesy."""
        return any(one.disclaims or (one.claims and not one.problem) for one in self.verdicts)

    def add(self, sentence: str) -> list[str]:
        if _END_OF_THOUGHT in sentence:  # some servers open the tag in the prompt, so all before it was thought
            self._begin()
            sentence = sentence.rpartition(_END_OF_THOUGHT)[2].lstrip()
        if not sentence.strip():
            return []
        if sentence.count("**") % 2:  # the other half may not be shown
            sentence = sentence.replace("**", "")
        if _bullet_of(sentence).strip() and not markers.cited(sentence) and markers.cited(self._above):
            body = sentence.rstrip()
            sentence = f"{body} {''.join(f'[{n}]' for n in markers.cited(self._above))}{sentence[len(body) :]}"
        verdict = self._checker.check(sentence, lead_in=self._above)
        if verdict.problem == UNCITED:
            self._settle_openers((), keep=MAX_OPENERS - 1)
            self._openers.append(sentence)
        else:
            self._settle_openers(markers.cited(sentence))
            self._place(sentence, verdict)
        if is_label(sentence) or sentence.endswith("\n\n"):
            self._above = sentence if is_label(sentence) else ""
        return self._newly_shown() if self.has_substance else []

    def finish(self) -> list[str]:
        self._settle_openers(())
        if not self.failures:  # with nothing under it, a label may be all that there was to say
            self._release_lead_ins()
        return self._newly_shown() if self.has_substance or not self.failures else []

    def only_quotations(self) -> tuple[str, Citations]:
        """The owner's sentences behind all that it cited, with none of the model's words."""
        citations = Citations(self._evidence)
        usable = (one.sentence for one in self.verdicts if one.problem != COMMITS)
        originals = list(dict.fromkeys(one for sentence in usable for one in self._checker.retold_by(sentence)))
        return "\n\n".join(map(citations.renumber, self._quotations(originals))), citations

    def _settle_openers(self, following: Sequence[int], keep: int = 0) -> None:
        while len(self._openers) > keep:
            opener = self._openers.pop(0)
            self._place(opener, self._checker.check(opener, following), following)

    def _place(self, sentence: str, verdict: Verdict, following: Sequence[int] = ()) -> None:
        if self._gap and not verdict.problem and _POINTS_BACK.match(sentence):
            verdict = replace(verdict, problem="it points back to a sentence that was left out")
        self.verdicts.append(verdict)
        if verdict.problem and verdict.disclaims:
            self._append((NOT_THE_REST if self._pieces else NOT_COVERED) + _space_after(sentence))
        elif verdict.problem:
            originals = self._checker.retold_by(sentence, surely=True, known=self._retold)
            self._replace(sentence, [] if verdict.problem == COMMITS else originals)
        elif not verdict.claims and (is_label(sentence) or ANNOUNCES.match(sentence)):
            self._lead_ins.append(sentence)
        elif self._quoted.intersection(copy := self._checker.copied_by(sentence)):
            self._replace(sentence, copy)
        else:
            self._said.update(self._checker.covered_by(sentence))
            self._retold.update(self._checker.retold_by(sentence))
            self.citations.note(following, sentence)
            if not verdict.claims:
                self._lead_ins.clear()
            self._append(sentence)

    def _replace(self, sentence: str, originals: Sequence[Original]) -> None:
        fresh = [one for one in originals if one not in self._said]
        self._said.update(fresh)
        self._quoted.update(fresh)
        bullet, space = _bullet_of(sentence), _space_after(sentence)
        if quotations := self._quotations(fresh):
            self._append(f"{bullet}{' '.join(quotations)}{space}")
            return
        self._gap = bool(self._pieces) and not originals
        self._bullet = (self._bullet or bullet) if "\n" not in space else ""
        if bullet.strip() and "\n\n" in space:  # the end of a list of which nothing is left
            self._lead_ins.clear()
        so_far = "".join(self._pieces)
        if so_far and (breaks := space.count("\n") - _space_after(so_far).count("\n")) > 0:
            self._pieces.append("\n" * breaks)

    def _quotations(self, originals: Sequence[Original]) -> list[str]:
        runs = groupby(
            enumerate(originals),
            lambda pair: (pair[1].n, pair[1].line.lead_ins or pair[1].line, pair[1].position - pair[0]),
        )
        return [f"{as_quotation([one for _, one in run], self._evidence.passages[n])} [{n}]" for (n, *_), run in runs]

    def _append(self, text: str) -> None:
        self._release_lead_ins()
        self._pieces.append(self._bullet + self.citations.renumber(text))
        self._bullet, self._gap = "", False

    def _release_lead_ins(self) -> None:
        self._pieces += map(markers.without_markers, self._lead_ins)
        self._lead_ins.clear()

    def _newly_shown(self) -> list[str]:
        new, self._shown = self._pieces[self._shown :], len(self._pieces)
        return new


def _bullet_of(sentence: str) -> str:
    return match[0] if (match := _BULLET.match(sentence)) else ""


def _space_after(text: str) -> str:
    return text[len(text.rstrip()) :]
