"""The owner's sentences that a claim retells.

A small entailment model loses its way in a long passage, so it is shown just these. They are also what a visitor reads
after an answer from which the claim was left out.
"""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import groupby, takewhile

from msgspec import Struct

from corpus_server.agent.grounding import speech
from corpus_server.agent.quoting.quotations import split
from corpus_server.agent.quoting.selection import LEANS_BACK
from corpus_server.corpus.pieces import beside_columns, is_label
from corpus_server.index.languages import analyse
from corpus_server.tools.results import Excerpt, Line

MAX_RETOLD = 4
MAX_LISTED = 8  # items, for a sentence that announces them
SHORT_REPLY_CHARACTERS = 40
COVERED_SHARE = 0.8
ENOUGH_SHARED = 2  # terms; one in common is often chance
_GOVERNS = re.compile(r"(?i)\b(?:no|not|never|these|following|below)\b|n['’]t")
_ENDS = (".", "!", "?", ":", "。", "！", "？", "：", '"', "”")


class Original(Struct, frozen=True, order=True):
    n: int  # of its passage
    position: int  # among that passage's sentences
    text: str
    line: Line

    @property
    def lead_ins(self) -> list[str]:
        """Those that bear on it. A long sentence that merely ends above a list does not, unless it denies or points."""
        return [text for text in self.line.lead_ins if is_label(text) or _GOVERNS.search(text)]

    @property
    def words(self) -> str:
        return beside_columns(self.text, self.line.columns)


class Originals:
    """The sentences of the passages that one claim cites."""

    def __init__(self, cited: Mapping[int, Excerpt], *, with_code: bool = True) -> None:
        self.cited = cited
        self.every = [
            Original(n, position, unit.text.strip(), excerpt.lines[unit.line])
            for n, excerpt in cited.items()
            for position, unit in enumerate(split(excerpt))
            if with_code or excerpt.lines[unit.line].kind != "code"
        ]
        self._terms = {one: self._terms_of(" ".join([*one.lead_ins, one.words]), one.n) for one in self.every}

    def retold(self, claim: str, *, least: int = 1, asked: str = "") -> list[Original]:
        """The one that shares most with it, and each further one that adds `least` terms. A tie goes by `asked`."""
        first = next(iter(self.cited))
        terms = self._terms_of(claim, first)
        wanted = self._terms_of(asked, first)
        lacking = terms - self._terms_of(" ".join(one.title for one in self.cited.values()), first)

        def worth(one: Original) -> tuple[int, ...]:
            return tuple(len(self._terms[one] & these) for these in (lacking, terms, wanted))

        chosen: set[Original] = set()
        while self.every and len(chosen) < MAX_RETOLD:
            best = max(self.every, key=worth)
            if chosen and worth(best)[0] < least:
                break
            chosen.add(best)
            lacking -= self._terms[best]
        return sorted(chosen)

    def bears_on(self, one: Original, claim: str, asked: str) -> bool:
        terms = self._terms_of(claim, one.n)
        own = self._terms[one]
        return len(own & terms) >= min(ENOUGH_SHARED, len(terms) or 1) or bool(own & self._terms_of(asked, one.n))

    def premise(self, chosen: Sequence[Original]) -> str:
        """Under their titles, headings and lead-ins, without which a plan can read as a deed."""
        parts = []
        for n, group in groupby(
            sorted({*chosen, *(other for one in chosen for other in self.leaned_on(one))}), lambda one: one.n
        ):
            excerpt = self.cited[n]
            parts.append(", ".join(filter(None, dict.fromkeys([excerpt.title, *excerpt.heading.split(" › ")]))) + ":")
            parts += [f"{excerpt.speaker} writes:"] if excerpt.speaker else []
            lines = (text for one in group for text in (*one.lead_ins, one.words))
            parts += map(ended, dict.fromkeys(lines))
        return " ".join(parts).removeprefix(": ")

    def leaned_on(self, one: Original) -> list[Original]:
        """The sentences that it points to, or that answer it or take it back."""
        own = [other for other in self.every if other.n == one.n]
        before = [other for other in own if other.position == one.position - 1]
        after = [other for other in own if other.position > one.position]
        if after and after[0].position > one.position + 1:  # code stands between them
            after = []
        if one.text.endswith(":"):
            return list(takewhile(lambda item: item.line.lead_ins, after))[:MAX_LISTED] or after[:1]
        replies = [other for other in after[:1] if one.text.endswith("?") or _takes_back(other, one)]
        return [*(before if LEANS_BACK.match(one.text) else ()), *replies]

    def is_covered(self, one: Original, text: str) -> bool:
        """A reader of `text` has as good as read it."""
        own = self._terms_of(one.words, one.n)
        return len(own & self._terms_of(text, one.n)) >= COVERED_SHARE * len(own) > 0

    def _terms_of(self, text: str, n: int) -> Set[str]:
        return frozenset(analyse(text, self.cited[n].language).split())


def ended(text: str) -> str:
    return text if text.endswith(_ENDS) else f"{text}."


def _takes_back(sentence: Original, before: Original) -> bool:
    """As "They turned me down." or "That is false, though I hear it often."."""
    is_short = len(sentence.text) <= SHORT_REPLY_CHARACTERS
    leans = sentence.line == before.line and LEANS_BACK.match(sentence.text)
    return bool(leans and (is_short or speech.UNTRUE.search(sentence.text)))


def reversing_labels(one: Original, excerpt: Excerpt) -> list[str]:
    """Those above it that make it a plan, a denial or a myth."""
    stands_alone = one.line.kind == "text" and one.text.endswith(_ENDS)
    labels = (excerpt.title, *excerpt.heading.split(" › "), *one.lead_ins)
    own = one.line.kind == "item" and speech.OF_THE_OWNER.search(one.text)
    return list(filter((speech.UNTRUE if stands_alone or own else speech.UNDONE).search, labels))
