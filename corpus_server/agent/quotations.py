"""Chooses which of the owner's sentences answer a question, and sets them as quotations."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.agent.evidence import citation
from corpus_server.agent.markers import as_text
from corpus_server.agent.turn import Citation
from corpus_server.corpus.text import sentences
from corpus_server.search.languages import analyse
from corpus_server.search.results import Excerpt, Term

ROOM = 620  # characters for an answer
SHARED_ROOM = 380  # for one quotation among several
MAX_QUOTATIONS = 3
CLOSE = 0.6
_LEANS_BACK = re.compile(
    r"(?i)\W*(it|its|this|that|these|those|they|their|he|she|his|her|then|but|however|so|and|also|instead|both)\b"
)
_POINTER = re.compile(r"(?i)\W*(see( also| more)?|related|sources?|from|via|more)\b[^.]{0,12}:|https?://\S+$")


class Sentence(Struct, frozen=True):
    text: str
    line: int
    terms: frozenset[str]


class Quotation(Struct, frozen=True):
    excerpt: Excerpt
    sentences: Sequence[Sentence]
    worth: float = 0.0
    held: float = 0.0  # the share of the question that it holds

    @property
    def lines(self) -> dict[int, str]:
        lines: dict[int, str] = {}
        for sentence in self.sentences:
            lines[sentence.line] = lines.get(sentence.line, "") + sentence.text
        return {
            index: text.rstrip() if self.excerpt.lines[index].kind == "code" else text.strip()
            for index, text in lines.items()
        }

    @property
    def text(self) -> str:
        return "\n".join(self.lines.values())

    def cite(self, n: int) -> Citation:
        return citation(n, self.excerpt, self.text, self.excerpt.lines[self.sentences[0].line].anchor)

    def markdown(self, n: int) -> str:
        parts = []
        for index, text in self.lines.items():
            kind = self.excerpt.lines[index].kind
            if kind == "code":
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                parts.append(f"\n\n{fence}\n{text}\n{fence}\n")
            else:
                listed = kind in ("item", "row") and len(self.lines) > 1
                parts.append(f"\n- {as_text(text)}" if listed else f"\n\n{as_text(text)}")
        body = "".join(parts).lstrip("\n") + f" [{n}]"
        return "\n".join(f"> {line}".rstrip() for line in body.split("\n"))


def split(excerpt: Excerpt) -> list[Sentence]:
    return [
        Sentence(piece, index, frozenset(analyse(piece, excerpt.language).split()))
        for index, line in enumerate(excerpt.lines)
        for piece in ([line.text] if line.kind in ("code", "row") else sentences(line.text, excerpt.language))
    ]


def share(terms: Sequence[Term], present: frozenset[str]) -> float:
    """How much of a question's weight these terms hold."""
    total = sum(term.weight for term in terms)
    return sum(term.weight for term in terms if not present.isdisjoint(term.forms)) / total if total else 0.0


def best_quotation(excerpt: Excerpt, terms: Sequence[Term], room: int, said: str = "") -> Quotation | None:
    """The sentence that holds most of the question, grown to fill `room`. Sentences in `said` are avoided."""
    units = split(excerpt)
    labels = frozenset(analyse(f"{excerpt.title} {excerpt.heading}", excerpt.language).split())
    # Under a title that names the subject, the subject's name tells little about a sentence.
    telling = [t if labels.isdisjoint(t.forms) else replace(t, weight=t.weight * 0.3) for t in terms]
    worth = [
        _readability(excerpt, unit, said) * (share(telling, unit.terms) + 0.03 / (1 + place))
        for place, unit in enumerate(units)
    ]
    if not any(worth):
        return None
    chosen = _grown(units, worth, room)
    held = share(terms, labels.union(*(unit.terms for unit in chosen)))
    return Quotation(excerpt, chosen, excerpt.score**1.5 * (0.5 + held + 0.3 * max(worth)), held)


def _grown(units: Sequence[Sentence], worth: Sequence[float], room: int) -> Sequence[Sentence]:
    first = last = max(range(len(units)), key=worth.__getitem__)
    if first and _LEANS_BACK.match(units[first].text):
        first -= 1
    while True:
        size = sum(len(unit.text) for unit in units[first : last + 1])
        options = [
            (worth[index] + (0.05 if index > last else 0), index)
            for index in (first - 1, last + 1)
            if 0 <= index < len(units) and worth[index] and size + len(units[index].text) <= room
        ]
        if last + 1 < len(units) and units[last].text.rstrip().endswith(":") and size < room * 2:
            options = [(1.0, last + 1)]  # what a colon announces must follow
        if not options:
            announces_more = last > first and units[last].text.rstrip().endswith(":")
            return units[first : last + 1 - announces_more]
        first, last = min(first, max(options)[1]), max(last, max(options)[1])


def _readability(excerpt: Excerpt, unit: Sentence, said: str) -> float:
    if (len(unit.text) > 20 and unit.text.strip() in said) or _POINTER.match(unit.text):
        return 0.0
    if unit.text.rstrip().endswith(":") and unit.line == len(excerpt.lines) - 1:
        return 0.1
    return 0.3 if excerpt.lines[unit.line].kind == "code" or unit.text.count("\\") > 2 else 1.0


def choose(passages: Sequence[Excerpt], terms: Sequence[Term], said: str = "") -> list[Quotation]:
    """The best quotation, and others if they come close to it."""
    found = filter(None, (best_quotation(passage, terms, SHARED_ROOM, said) for passage in passages))
    ranked = sorted(found, key=lambda quotation: -quotation.worth)
    chosen = ranked[:1]
    for other in ranked[1:MAX_QUOTATIONS]:
        if other.worth >= ranked[0].worth * CLOSE and sum(len(quotation.text) for quotation in chosen) < ROOM:
            chosen.append(other)
    if len(chosen) == 1:
        chosen = list(filter(None, [best_quotation(chosen[0].excerpt, terms, ROOM, said)]))
    notes = list(dict.fromkeys(quotation.excerpt.path for quotation in chosen))
    return sorted(chosen, key=lambda quotation: (notes.index(quotation.excerpt.path), quotation.excerpt.index))


def introduced(quotations: Sequence[Quotation]) -> Iterator[str]:
    """Each quotation under a line that says where it is from and whose words it is."""
    above = None
    for n, quotation in enumerate(quotations, 1):
        excerpt = quotation.excerpt
        source = f"From *{as_text(excerpt.title)}*"
        if excerpt.speaker:
            source += f", quoting {as_text(excerpt.speaker)}"
        yield ("" if source == above else f"{source}:\n\n") + quotation.markdown(n)
        above = source
