"""Paragraphs to Markdown. Where a file names no headings, they are told by their look and their words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from corpus_server.importing.document import YEAR, Paragraph, Run, around, escaped, linked
from corpus_server.importing.page_layout import DATE_CHARACTERS
from corpus_server.profile.vocabulary import WORDS, section_of, words_of

# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
TITLE = 1
SECTION = 2
ENTRY = 3
POSITION = 4
MAX_HEADING_CHARACTERS = 130
MAX_SECTION_WORDS = 5
MAX_LABEL_WORDS = 3
LARGER = 1.08
CELL_BREAK = " · "


class _Look(Struct, frozen=True, order=True):
    size: float
    capitals: bool
    bold: bool
    italic: bool


def as_markdown(given: Sequence[Paragraph]) -> str:
    """Return a document's paragraphs as Markdown headings, lists, quotations and text."""
    paragraphs = _with_dates_in_captions(_with_margin_labels(given))
    blocks: list[str] = []
    depth = 0
    for paragraph, level in zip(paragraphs, _levels(paragraphs), strict=True):
        cells = (_inline(cell, plain=bool(level)) for cell in paragraph.cells)
        separator = "\n\n" if level == TITLE else CELL_BREAK
        text = separator.join(filter(None, cells))
        if paragraph.depth and not level:
            item = "  " * min(paragraph.depth - 1, depth) + f"- {text}"
            blocks += [f"{blocks.pop()}\n{item}" if depth else item]
        elif paragraph.quoted:
            blocks.append(f"> {text}")
        else:
            blocks.append(f"{'#' * level} {text}".lstrip())
        depth = 0 if level else min(paragraph.depth, depth + 1)
    return "\n\n".join(blocks)


def with_named_sections(markdown: str) -> str:
    """Return Markdown with headings in place of bold lines that name a CV's section, such as "Experience"."""
    return re.sub(
        r"(?m)^\*\*([^*\n]+)\*\*$", lambda line: f"## {line[1]}" if section_of(line[1]) else line[0], markdown
    )


def _names_section(text: str) -> bool:
    return bool(
        section_of(text, is_heading=True) or (words_of(text) and WORDS["opening_headings"].issuperset(words_of(text)))
    )


def _is_one_label(first: str, second: str) -> bool:
    """Return whether two lines name one section, as "Teaching" and "Experience" do."""
    is_whole = section_of(first) or (
        _names_section(first) and section_of(second) and not section_of(f"{first} {second}")
    )
    return not is_whole and _names_section(f"{first} {second}")


def _with_margin_labels(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """Make headings of sections' names that stand beside their first line. Such a name may itself take two lines."""

    def label(paragraph: Paragraph) -> Paragraph:
        return Paragraph(paragraph.cells[:1], SECTION)

    beside = (
        paragraph
        for paragraph in paragraphs
        if paragraph.cells[1:] and section_of(label(paragraph).text) in ("job", "education")
    )
    margin = next((row.left for row in beside), None)
    if margin is None:
        return list(paragraphs)
    split: list[Paragraph] = []
    for row in paragraphs:
        is_short = 0 < len(label(row).text.split()) <= MAX_LABEL_WORDS and not YEAR.search(label(row).text)
        if row.left is None or abs(row.left - margin) > 1 or row.depth or not is_short or not (split or row.cells[1:]):
            split.append(row)
            continue
        opening = next((above for above in split[-2:] if above.heading == SECTION), None)
        if opening and _is_one_label(opening.text, label(row).text):
            opening.cells = [[*opening.cells[0], Run(" "), *row.cells[0]]]
        else:
            split.append(label(row))
        if row.cells[1:]:
            split.append(Paragraph(row.cells[1:]))
    return split


def _with_dates_in_captions(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Move dates back to their caption. A column that begins with a place may reach down beside the first bullets."""
    caption = None
    for paragraph in paragraphs:
        if not paragraph.depth:
            caption = None if YEAR.search(paragraph.text) else paragraph
        elif caption and len(paragraph.cells) > 1:
            beside = Paragraph(paragraph.cells[-1:]).text
            if len(beside) < DATE_CHARACTERS and re.search(r"\d", beside):
                caption.cells.append(paragraph.cells.pop())
    return paragraphs


def _inline(runs: Sequence[Run], *, plain: bool) -> str:
    parts = []
    for (bold, italic, link), alike in groupby(
        runs, lambda run: (run.bold and not plain, run.italic and not plain, run.link)
    ):
        text = escaped("".join(run.text for run in alike))
        mark = ""
        if bold:
            mark += "**"
        if italic:
            mark += "*"
        if not any(map(str.isalnum, text)):
            mark = ""
        parts.append(linked(around(text, mark, mark), link))
    return " ".join("".join(parts).split())


def _levels(paragraphs: Sequence[Paragraph]) -> list[int]:
    """Return each paragraph's heading level, which is 0 for ordinary text."""
    sizes: Counter[float] = Counter()  # in letters
    for paragraph in paragraphs:
        for run in paragraph.runs:
            sizes[round(run.size, 1)] += len(run.text)
    body = max(sizes, key=sizes.__getitem__)
    looks = [_look(paragraph, body) for paragraph in paragraphs]
    levels = [paragraph.heading for paragraph in paragraphs]
    largest = max((look.size for look in looks if look), default=0)
    tallest = [at for at, look in enumerate(looks) if look and look.size == largest]
    if TITLE not in levels and largest > body * LARGER and len(tallest) == 1:
        levels[tallest[0]] = TITLE
    elif TITLE not in levels and looks[0] and not levels[0] and not section_of(paragraphs[0].text):
        levels[0] = TITLE
    looks = [None if level else look for look, level in zip(looks, levels, strict=True)]
    if not any(level > TITLE for level in levels):
        for at in _sections(paragraphs, looks, body):
            levels[at] = SECTION
            looks[at] = None
    return list(_with_entries(paragraphs, looks, levels))


def _look(paragraph: Paragraph, body: float) -> _Look | None:
    """Return the look of a line that stands out, by the cell that does so most."""
    if paragraph.depth or len(paragraph.text) > MAX_HEADING_CHARACTERS or paragraph.text.endswith((".", ",")):
        return None
    cells = (Paragraph([cell]) for cell in paragraph.cells)
    looks = []
    for cell in cells:
        for first in cell.runs[:1]:
            looks.append(
                _Look(
                    round(first.size, 1), cell.text.isupper() and not YEAR.search(cell.text), first.bold, first.italic
                )
            )
    look = max(looks)
    is_label = any(run.bold and run.text.rstrip().endswith(":") for run in paragraph.runs[:-1])
    stands_out = look.size > body * LARGER or look.bold or look.capitals
    return look if stands_out and not is_label else None


def _sections(paragraphs: Sequence[Paragraph], looks: Sequence[_Look | None], body: float) -> Iterator[int]:
    """Yield the places of the sections' headings: those that look as "Experience" does, or in another document the
    largest.
    """
    short = {
        at: look
        for at, (line, look) in enumerate(zip(paragraphs, looks, strict=True))
        if look and len(line.text.split()) <= MAX_SECTION_WORDS and not YEAR.search(line.text)
    }
    named = {at for at in short if _names_section(paragraphs[at].text)}
    if not any(section_of(paragraphs[at].text, is_heading=True) in ("job", "education") for at in named):
        most = max(filter(None, looks), default=None)
        yield from (at for at, look in enumerate(looks) if look and look == most)
        return
    known = {short[at] for at in named}
    for at, look in short.items():
        # Where bold is all that a heading has, an employer's name has it too. Dates follow that.
        following = (
            paragraph.text
            for paragraph in paragraphs[at + 1 : at + 3]
            if not paragraph.depth and not paragraph.text.endswith(".")
        )
        is_only_bold = look.size <= body * LARGER and not look.capitals
        is_entry = is_only_bold and any(map(YEAR.search, following)) and at + 1 not in named and at + 2 not in named
        is_all_bold = all(run.bold == look.bold for run in paragraphs[at].runs)
        if at in named or (look in known and is_all_bold and not is_entry and at - 1 not in named):
            yield at


def _with_entries(
    paragraphs: Sequence[Paragraph], looks: Sequence[_Look | None], levels: Sequence[int]
) -> Iterator[int]:
    """Yield each level. What stands out under a section is an entry, and a second look right under that a position."""
    ranks: dict[tuple[_Look, bool], int] | None = None
    last = 0
    for paragraph, look, level in zip(paragraphs, looks, levels, strict=True):
        if level > TITLE:
            ranks = {} if level == SECTION else None
        elif look and ranks is not None and (look.bold or not look.capitals):
            kind = (look, bool(YEAR.search(paragraph.text)))
            if_new = POSITION if last == ENTRY else ENTRY
            level = ranks.setdefault(kind, if_new)
            if level == last and not kind[1]:
                level = 0
        last = level
        yield last
