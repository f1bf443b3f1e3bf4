"""The owner's sentences, set as quotations."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.agent.evidence import citation
from corpus_server.agent.markers import as_text
from corpus_server.agent.turn import Citation
from corpus_server.corpus.note import CELL_BREAK
from corpus_server.corpus.parsing.attribution import UNNAMED
from corpus_server.corpus.text import fold, sentences
from corpus_server.tools.results import Excerpt, Line

MAX_DATES_CHARACTERS = 35  # "September 2011 – September 2013"
_ENDS_AS_DATES = re.compile(r"\b(?:19|20)\d\d(?: – \w+)?$")


class Sentence(Struct, frozen=True):
    text: str
    line: int
    start: int  # in that line


class Quotation(Struct, frozen=True):
    excerpt: Excerpt
    sentences: Sequence[Sentence]  # an unbroken run
    answering: Sequence[Sentence] = ()  # the sentences that answer the question, which are set in bold among the rest

    @property
    def text(self) -> str:
        return "\n".join(_joined(line, group) for line, group in self._by_line())

    def cite(self, n: int) -> Citation:
        return citation(n, self.excerpt, self.text, self._first_line.anchor)

    def markdown(self, n: int) -> str:
        """Return the quotation, and under it where it is from."""
        quoted, is_marked = self._quoted(n)
        if is_marked and self._is_a_reply and not self._labels() and not self._whose():
            return quoted  # the title is within the quotation, so it needs no line to say where it is from
        marker = "" if is_marked else f" [{n}]"
        return f"{quoted}\n\n{self._source()}" + marker

    def as_result(self, n: int, *, is_titled: bool = True) -> str:
        """Return it as a search result: its note's title and year, and then the excerpt."""
        where = self._unquoted_labels()
        about = [self.excerpt.date[:4] if is_titled else "", as_text(where), self._whose().lstrip(", ")]
        heading = " · ".join(filter(None, [f"**{as_text(self.excerpt.title)}**" if is_titled else "", *about]))
        quoted, is_marked = replace(self, answering=())._quoted(n, has_title=True)
        if not is_marked:
            heading = f"{heading} [{n}]".strip()
        return f"{heading}\n\n{quoted}".lstrip()

    def _quoted(self, n: int, *, has_title: bool = False) -> tuple[str, bool]:
        """Return the block quotation, and whether it has the marker in it. It cannot if it ends in code or a table."""
        parts = [as_text(label) for label in self._labels_within()[-1:]]
        if self._is_a_reply and not has_title and not parts:
            parts = [as_text(self.excerpt.title)]
        depths: list[int] = []  # of the items that the next may be nested in
        last_kind = ""
        for line, group in self._by_line():
            if line.kind == "item":
                depths = [outer for outer in depths if outer < line.depth]
                depths.append(line.depth)
            else:
                depths = []
            if line.kind == "code":
                parts.append(f"\n\n{fenced(_joined(line, group))}\n")
            elif line.kind == "row":
                parts.append(_table_row(line, opens=last_kind != "row"))
            elif line.kind == "item" and len(self._by_line()) > 1:
                parts.append(f"\n{'  ' * (len(depths) - 1)}- {self._emphasised(group)}")
            else:
                parts.append(f"\n\n{self._emphasised(group)}")
            last_kind = line.kind
        body = "".join(parts).strip("\n")
        in_text = last_kind in ("text", "item")
        marked = f"{body} [{n}]" if in_text else body
        quoted = "\n".join(f"> {line}".rstrip() for line in marked.split("\n"))
        return quoted, in_text

    @property
    def _is_a_reply(self) -> bool:
        """Whether it is from the first passage of a note whose title is a question, and which is not a post."""
        return self.excerpt.title.endswith(("?", "？")) and not self.excerpt.index and not self.excerpt.post

    @property
    def _first_line(self) -> Line:
        return self.excerpt.lines[self.sentences[0].line]

    def _by_line(self) -> list[tuple[Line, list[Sentence]]]:
        return [
            (self.excerpt.lines[line], list(group))
            for line, group in groupby(self.sentences, lambda sentence: sentence.line)
        ]

    def _emphasised(self, group: Sequence[Sentence]) -> str:
        """Return one line's sentences as Markdown. Those that answer are in bold, unless nothing else is shown."""
        stands_alone = len(self.answering) == len(self.sentences) and not self._labels_within()
        if stands_alone or not self.answering:
            return as_text("".join(sentence.text for sentence in group))
        runs = (
            (key, as_text("".join(sentence.text for sentence in run)))
            for key, run in groupby(group, self.answering.__contains__)
        )
        return " ".join(f"**{text}**" if stands_out else text for stands_out, text in runs)

    def _labels(self) -> list[str]:
        """Return the headings and lead-ins above the quotation, the outermost first, without the note's title."""
        headings = (
            heading
            for heading in self.excerpt.heading.split(" › ")
            if fold(heading) not in ("", fold(self.excerpt.title))
        )
        return [*headings, *self._first_line.lead_ins]

    def _labels_within(self) -> list[str]:
        """Return the label that must be quoted too.

        An item, or what follows a question or a colon, can mean the opposite without it.
        """
        labels = self._labels()
        line = self._first_line
        introduces = bool(labels) and labels[-1].endswith(("?", "？", ":", "："))
        is_only_dates = len(self.text) <= MAX_DATES_CHARACTERS and bool(_ENDS_AS_DATES.search(self.text))
        if introduces or is_only_dates or line.kind == "item":
            return labels[-1:]
        return []

    def _unquoted_labels(self) -> str:
        """Return the labels that are not within the quotation, as a trail such as "Work › Projects"."""
        labels = self._labels()
        unquoted = labels[: len(labels) - len(self._labels_within())]
        return " › ".join(label.rstrip(":：") for label in unquoted)

    def _source(self) -> str:
        above = self._unquoted_labels()
        year = f" ({self.excerpt.date[:4]})" if self.excerpt.post and self.excerpt.date else ""
        under = f", under *{as_text(above)}*" if above else ""
        return f"From *{as_text(self.excerpt.title)}*{year}{under}{self._whose()}"

    def _whose(self) -> str:
        if self.excerpt.speaker == UNNAMED:
            return ", where it is set as a quotation"
        if not self.excerpt.speaker:
            return ""
        return f", quoting {as_text(self.excerpt.speaker)}"


def _joined(line: Line, group: Sequence[Sentence]) -> str:
    text = "".join(sentence.text for sentence in group)
    return text.rstrip() if line.kind == "code" else text.strip()


def fenced(code: str, language: str = "") -> str:
    """Return code as a Markdown block, in a fence that is longer than any run of backticks in the code."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def _table_row(line: Line, *, opens: bool) -> str:
    """Return a row in Markdown.

    The first that is quoted brings its header. A line with no `columns` is the header itself.
    """

    def row(text: str) -> str:
        return "\n| " + " | ".join(as_text(cell).replace("|", "\\|") for cell in f" {text} ".split(CELL_BREAK)) + " |"

    header = line.columns or line.text
    top = ""
    if opens or not line.columns:
        column_count = len(f" {header} ".split(CELL_BREAK))
        top = "\n" + row(header) + "\n|" + "-|" * column_count
    cells = row(line.text) if line.columns else ""
    return top + cells


def split(excerpt: Excerpt) -> Iterator[Sentence]:
    """Yield a passage's sentences. A block of code or a table's row counts as one."""
    for index, line in enumerate(excerpt.lines):
        start = 0
        units = [line.text] if line.kind in ("code", "row") else sentences(line.text, excerpt.language)
        for text in units:
            yield Sentence(text, index, start)
            start += len(text)
