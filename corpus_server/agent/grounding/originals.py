"""The owner's sentences that a claim retells.

A small entailment model loses its way in a long passage, so it is shown just these. They are also what a visitor reads
in place of a doubted claim.
"""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import groupby

from msgspec import Struct

from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.quotations import split
from corpus_server.agent.quoting.selection import LEANS_BACK
from corpus_server.corpus.pieces import beside_columns, is_label
from corpus_server.index.languages import analyse
from corpus_server.tools.results import Excerpt, Line

MAX_RETOLD = 4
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

    def __init__(self, cited: Mapping[int, Excerpt]) -> None:
        self.cited = cited
        self.every = [
            Original(n, position, unit.text.strip(), excerpt.lines[unit.line])
            for n, excerpt in cited.items()
            for position, unit in enumerate(split(excerpt))
        ]
        self._terms = {one: self._terms_of(" ".join([*one.lead_ins, one.words]), one.n) for one in self.every}

    def retold(self, claim: str, *, least: int = 1, asked: str = "") -> list[Original]:
        """The one that shares most with it, and each further one that adds `least` terms. A tie goes by `asked`."""
        first = next(iter(self.cited))
        terms, wanted = self._terms_of(claim, first), self._terms_of(asked, first)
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
        terms, own = self._terms_of(claim, one.n), self._terms[one]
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
        """The sentence that it points to."""
        at = self.every.index(one)
        if one.text.endswith(":"):
            return [after for after in self.every[at + 1 : at + 2] if after.n == one.n and not after.line.lead_ins]
        return [self.every[at - 1]] if one.position and LEANS_BACK.match(one.text) else []

    def _terms_of(self, text: str, n: int) -> Set[str]:
        return frozenset(analyse(text, self.cited[n].language).split())


def ended(text: str) -> str:
    return text if text.endswith(_ENDS) else f"{text}."


def as_quotation(run: Sequence[Original], excerpt: Excerpt) -> str:
    """Neighbouring sentences, in Markdown that can stand within a paragraph or an item."""
    line = run[0].line
    words = " ".join(one.words for one in run)
    # An item, a row or a caption means little, or the opposite, without the line above it.
    leans_up = line.kind != "text" or not words.endswith(_ENDS) or excerpt.heading.endswith(("?", ":"))
    above = [label for label in (excerpt.heading.rpartition(" › ")[2], *run[0].lead_ins) if label and leans_up][-1:]
    labels = [label if label.endswith(_ENDS) else f"{label}:" for label in above]
    whose = f"I quote {as_text(excerpt.speaker)}: " if excerpt.speaker else ""
    return f"{whose}*“{as_text(' '.join([*labels, words]))}”*"
