"""The owner's sentences, set as quotations."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from corpus_server.agent.evidence import citation
from corpus_server.agent.markers import as_text
from corpus_server.agent.turn import Citation
from corpus_server.corpus.text import fold, sentences
from corpus_server.index.languages import analyse
from corpus_server.tools.results import Excerpt, Term


class Sentence(Struct, frozen=True):
    text: str
    line: int
    terms: frozenset[str]


class Quotation(Struct, frozen=True):
    excerpt: Excerpt
    sentences: Sequence[Sentence]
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
        depths: list[int] = []  # of the items that the next may be nested in
        for index, text in self.lines.items():
            kind, depth = self.excerpt.lines[index].kind, self.excerpt.lines[index].depth
            depths = [*(outer for outer in depths if outer < depth), depth] if kind == "item" else []
            if kind == "code":
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                parts.append(f"\n\n{fence}\n{text}\n{fence}\n")
            else:
                listed = kind in ("item", "row") and len(self.lines) > 1
                parts.append(f"\n{'  ' * (len(depths) - 1)}- {as_text(text)}" if listed else f"\n\n{as_text(text)}")
        body = "".join(parts).lstrip("\n") + f" [{n}]"
        return "\n".join(f"> {line}".rstrip() for line in body.split("\n"))


def split(excerpt: Excerpt) -> list[Sentence]:
    return [
        Sentence(piece, index, frozenset(analyse(piece, excerpt.language).split()))
        for index, line in enumerate(excerpt.lines)
        for piece in ([line.text] if line.kind in ("code", "row") else sentences(line.text, excerpt.language))
    ]


def share(terms: Sequence[Term], present: frozenset[str]) -> float:
    """How much of a question's weight these terms hold, word for word."""
    total = sum(term.weight for term in terms if term.forms)
    return sum(term.weight for term in terms if not present.isdisjoint(term.forms)) / total if total else 0.0


def source_of(excerpt: Excerpt, line: int) -> str:
    """Where a quotation that starts at this line is from, and whose words it is."""
    headings = (heading for heading in excerpt.heading.split(" › ") if fold(heading) not in fold(excerpt.title))
    above = " › ".join([*headings, *(lead_in.rstrip(":：") for lead_in in excerpt.lines[line].lead_ins)])
    source = f"From *{as_text(excerpt.title)}*" + (f", under *{as_text(above)}*" if above else "")
    return source + (f", quoting {as_text(excerpt.speaker)}" if excerpt.speaker else "")


def introduced(quotations: Sequence[Quotation]) -> Iterator[str]:
    above = None
    for n, quotation in enumerate(quotations, 1):
        source = source_of(quotation.excerpt, quotation.sentences[0].line)
        yield ("" if source == above else f"{source}:\n\n") + quotation.markdown(n)
        above = source
