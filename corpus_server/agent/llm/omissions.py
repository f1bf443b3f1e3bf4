"""What is left of a draft without the sentences that failed, and whether that still means the same."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.agent.grounding import forms, speech
from corpus_server.agent.grounding.plain import bullet_of, is_label, space_after
from corpus_server.agent.grounding.tokens import read
from corpus_server.agent.llm.draft import Checked

POINTS_AT_A_GAP = "it points back to a sentence that was left out"
# "I don't", "I cannot", "I have never"
_DECLINES = re.compile(r"(?i)\bI(?: \w+n't| cannot|(?:'m| \w+) (?:not|never))\b")


class Remainder(Struct, frozen=True):
    kept: list[Checked]  # each as it is shown, with any bullet or line break of a lost neighbour
    lost: list[Checked]
    misleads: bool  # a lost sentence limited or refused what the kept ones say

    @property
    def passages(self) -> set[int]:
        cited: set[int] = set()
        for sentence in self.kept:
            if sentence.statement.is_cited:
                cited.update(sentence.statement.passages)
        return cited

    @property
    def can_stand(self) -> bool:
        """Whether it is still an answer. With nothing cited, it must have lost no claim."""
        if self.misleads or not self.kept:
            return False
        if self.passages or not self.lost:
            return True
        says_so = any(forms.is_form(sentence.statement.text) for sentence in self.kept)
        return says_so and not any(sentence.statement.is_cited for sentence in self.lost)


def remainder_of(sentences: Sequence[Checked]) -> Remainder:
    """Part a draft into what is kept and what is lost. A sentence that depends on a lost one goes with it."""
    marked = _with_dependants_failed(sentences)
    kept: list[Checked] = []
    lost: list[Checked] = []
    bullet = ""  # of an item whose first sentence is lost
    for position, sentence in enumerate(marked):
        written = sentence.statement.written
        if not sentence.verdict.problem and not _leads_into_nothing(marked, position):
            kept.append(_reworded(sentence, bullet + written))
            bullet = ""
            continue
        if sentence.verdict.problem:
            lost.append(sentence)
        if sentence.verdict.problem and forms.begins_as_silence(sentence.statement.text):
            # A failed "My notes don't say why…" gives way to a fixed form, which claims nothing.
            form = forms.SILENT_ON_THE_REST if kept else forms.SILENT
            if not kept and any(other.statement.is_cited for other in marked):
                form = forms.SILENT_ON_A_PART
            kept.append(_reworded(sentence, form + space_after(written)))
        elif "\n" in space_after(written):
            bullet = ""
            if kept:
                kept[-1] = _with_break(kept[-1], space_after(written))
        else:
            bullet = bullet or bullet_of(written)
    return Remainder(kept, lost, any(map(_limits_the_rest, lost)))


def _with_dependants_failed(sentences: Sequence[Checked]) -> list[Checked]:
    """Mark as failed each "It…" or "But…" after a failed sentence, since it would seem to refer to an earlier one."""
    marked: list[Checked] = []
    for sentence in sentences:
        follows_a_gap = bool(marked and marked[-1].verdict.problem) and not is_label(marked[-1].statement.written)
        if follows_a_gap and not sentence.verdict.problem and speech.POINTS_BACK.match(sentence.statement.text):
            sentence = Checked(sentence.statement, replace(sentence.verdict, problem=POINTS_AT_A_GAP))
        marked.append(sentence)
    return marked


def _leads_into_nothing(sentences: Sequence[Checked], position: int) -> bool:
    """Return whether a sentence is a lead-in, and all that stood under it has failed."""
    written = sentences[position].statement.written
    under = [sentence for sentence in sentences[position + 1 :] if sentence.statement.lead_in == written]
    return bool(under) and all(sentence.verdict.problem for sentence in under)


def _limits_the_rest(lost: Checked) -> bool:
    """Return whether a lost sentence may have been a refusal or a caveat, without which the rest says more.

    A judge is told to pass refusals and caveats. So a sentence that it has failed counts only if it opens the answer by
    declining, as "No." or "I don't…" does.
    """
    statement = lost.statement
    text = statement.text
    if forms.begins_as_silence(text):  # a plain form stands in for it
        return False
    if is_label(statement.written) and speech.UNDONE.search(text):
        return True
    if lost.verdict.by == "judge" or lost.verdict.problem == POINTS_AT_A_GAP:
        return not statement.before and bool(speech.NO.match(text) or _DECLINES.search(text))
    return any(token.kind == "negator" for token in read(text, "en"))


def _reworded(sentence: Checked, written: str) -> Checked:
    return Checked(replace(sentence.statement, written=written), sentence.verdict)


def _with_break(sentence: Checked, space: str) -> Checked:
    """Return a sentence that ends its line or paragraph, as the lost one after it did."""
    written = sentence.statement.written
    missing = space.count("\n") - space_after(written).count("\n")
    return _reworded(sentence, written + "\n" * missing)
