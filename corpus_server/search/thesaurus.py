"""English words that a note may use where a question uses another.

`thesaurus.txt` is model-written. A line is `headword: stand-ins | words of its subject | fainter ones`.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path

from corpus_server.index.languages import term

# Log-odds that a listed word speaks for its headword, by tier, and that the headword speaks for it.
FORWARD = (0.5, 0.4, 0.2)
BACKWARD = (1.2, 0.3)


class Thesaurus:
    def __init__(self, text: str) -> None:
        self._forward: list[dict[str, list[str]]] = [defaultdict(list) for _ in FORWARD]
        self._backward: list[dict[str, list[str]]] = [defaultdict(list) for _ in BACKWARD]
        term_of = cache(lambda word: term(word, "en"))
        for line in text.splitlines():
            words, _, tiers = line.partition(":")
            head = " ".join(map(term_of, words.split())) if " " in words else term_of(words)
            for tier, listed in enumerate(tiers.split("|")):
                others = list(map(term_of, listed.split()))
                self._forward[tier][head] += others
                for other in others if tier < len(BACKWARD) and " " not in head else ():
                    self._backward[tier][other].append(head)

    def evidence(self, head: str) -> dict[str, float]:
        """For a term, or two joined by a space: the terms listed with it, each with its log-odds."""
        found: dict[str, float] = {}
        for table, odds in zip((*self._forward, *self._backward), FORWARD + BACKWARD, strict=True):
            if head in table:
                found |= {other: found.get(other, 0.0) + odds for other in table[head]}
        return found


@cache
def english() -> Thesaurus:
    return Thesaurus(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
