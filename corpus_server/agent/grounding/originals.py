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

# Set by hand, not fitted. `benchmarks/grounding.py` shows what a change does.
MAX_RETOLD = 4
MAX_LISTED = 8  # items, for a sentence that announces them
SHORT_REPLY_CHARACTERS = 40
COVERED_SHARE = 0.8
ENOUGH_SHARED = 2  # terms; one in common is often chance
# A word by which a lead-in changes what its list says.
_GOVERNS = re.compile(r"(?i)\b(?:no|not|never|these|following|below)\b|n['’]t")
_ENDS = (".", "!", "?", ":", "。", "！", "？", "：", '"', "”")


class Original(Struct, frozen=True, order=True):
    """One sentence of a cited passage."""

    n: int  # of its passage
    position: int  # among that passage's sentences
    text: str
    line: Line

    @property
    def lead_ins(self) -> list[str]:
        """The lines above its list that bear on it.

        A long sentence that merely ends above the list is left out, unless it has a word such as "not" or "following".
        """
        return [text for text in self.line.lead_ins if is_label(text) or _GOVERNS.search(text)]

    @property
    def words(self) -> str:
        """Its text, with the names of the columns if it is a table's row."""
        return beside_columns(self.text, self.line.columns)


class Originals:
    """The sentences of the passages that one claim cites."""

    def __init__(self, cited: Mapping[int, Excerpt], *, with_code: bool = True) -> None:
        self.cited = cited
        self.every: list[Original] = []
        for n, excerpt in cited.items():
            for position, sentence in enumerate(split(excerpt)):
                line = excerpt.lines[sentence.line]
                if with_code or line.kind != "code":
                    self.every.append(Original(n, position, sentence.text.strip(), line))
        self._terms = {
            original: self._terms_of(" ".join([*original.lead_ins, original.words]), original.n)
            for original in self.every
        }

    def retold(self, claim: str, *, least: int = 1, asked: str = "") -> list[Original]:
        """Return the sentence that shares most with a claim, and each further one that adds `least` terms.

        A tie goes to the one that shares more with what was `asked`.
        """
        first = next(iter(self.cited))
        terms = self._terms_of(claim, first)
        wanted = self._terms_of(asked, first)
        lacking = terms - self._terms_of(" ".join(excerpt.title for excerpt in self.cited.values()), first)

        def worth(original: Original) -> tuple[int, int, int]:
            own = self._terms[original]
            return len(own & lacking), len(own & terms), len(own & wanted)

        chosen: set[Original] = set()
        while self.every and len(chosen) < MAX_RETOLD:
            best = max(self.every, key=worth)
            terms_added = len(self._terms[best] & lacking)
            if chosen and terms_added < least:
                break
            chosen.add(best)
            lacking -= self._terms[best]
        return sorted(chosen)

    def bears_on(self, original: Original, claim: str, asked: str) -> bool:
        """Return whether a sentence shares enough terms with a claim, or any term with what was `asked`."""
        terms = self._terms_of(claim, original.n)
        own = self._terms[original]
        return len(own & terms) >= min(ENOUGH_SHARED, len(terms) or 1) or bool(own & self._terms_of(asked, original.n))

    def premise(self, chosen: Sequence[Original]) -> str:
        """Return sentences under their titles, headings and lead-ins, without which a plan can read as a deed."""
        needed = set(chosen)
        for original in chosen:
            needed.update(self.leaned_on(original))
        parts = []
        for n, group in groupby(sorted(needed), lambda original: original.n):
            excerpt = self.cited[n]
            labels = dict.fromkeys([excerpt.title, *excerpt.heading.split(" › ")])
            parts.append(", ".join(filter(None, labels)) + ":")
            if excerpt.speaker:
                parts.append(f"{excerpt.speaker} writes:")
            lines = []
            for original in group:
                lines += [*original.lead_ins, original.words]
            parts += map(ended, dict.fromkeys(lines))
        return " ".join(parts).removeprefix(": ")

    def leaned_on(self, original: Original) -> list[Original]:
        """Return the neighbouring sentences that a sentence needs to make sense.

        They are the items that its colon announces, the sentence that its "It…" points back to, and the next sentence
        if that answers it or takes it back.
        """
        own = [other for other in self.every if other.n == original.n]
        before = [other for other in own if other.position == original.position - 1]
        after = [other for other in own if other.position > original.position]
        if after and after[0].position > original.position + 1:  # code stands between them
            after = []
        if original.text.endswith(":"):
            return list(takewhile(lambda item: item.line.lead_ins, after))[:MAX_LISTED] or after[:1]
        replies = [other for other in after[:1] if original.text.endswith("?") or _takes_back(other, original)]
        pointed_to = before if LEANS_BACK.match(original.text) else ()
        return [*pointed_to, *replies]

    def is_covered(self, original: Original, text: str) -> bool:
        """Return whether a reader of `text` has as good as read this sentence."""
        own = self._terms_of(original.words, original.n)
        shared = own & self._terms_of(text, original.n)
        return bool(own) and len(shared) >= COVERED_SHARE * len(own)

    def _terms_of(self, text: str, n: int) -> Set[str]:
        return frozenset(analyse(text, self.cited[n].language).split())


def ended(text: str) -> str:
    """Return a text with a full stop, unless it already ends as a sentence does."""
    return text if text.endswith(_ENDS) else f"{text}."


def _takes_back(sentence: Original, before: Original) -> bool:
    """Return whether a sentence undoes the one before, as "They turned me down." does."""
    is_short = len(sentence.text) <= SHORT_REPLY_CHARACTERS
    leans = sentence.line == before.line and LEANS_BACK.match(sentence.text)
    return bool(leans and (is_short or speech.UNTRUE.search(sentence.text)))


def reversing_labels(original: Original, excerpt: Excerpt) -> list[str]:
    """Return the labels above a sentence that make it a plan, a denial or a myth.

    A bare item such as "Run a marathon" is reversed by "Goals" or "Myths". A whole sentence of prose, or an item with
    "I" or "my", is reversed only by the likes of "Myths".
    """
    stands_alone = original.line.kind == "text" and original.text.endswith(_ENDS)
    labels = (excerpt.title, *excerpt.heading.split(" › "), *original.lead_ins)
    is_item_about_the_owner = original.line.kind == "item" and speech.OF_THE_OWNER.search(original.text)
    reversing = speech.UNTRUE if stands_alone or is_item_about_the_owner else speech.UNDONE
    return list(filter(reversing.search, labels))
