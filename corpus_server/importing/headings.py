"""Paragraphs to Markdown. Where a file names no headings, they are told by their look and their words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from corpus_server.importing.document import YEAR, Paragraph, Run, around, escaped, linked
from corpus_server.importing.page_layout import DATE_CHARACTERS
from corpus_server.profile.vocabulary import WORDS, section_of, words_of

# The levels of headings. In a CV: the owner's name, "Experience", an employer, and a position held there.
TITLE = 1
SECTION = 2
ENTRY = 3
POSITION = 4
# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
MAX_HEADING_CHARACTERS = 130
MAX_SECTION_WORDS = 5
MAX_LABEL_WORDS = 3
LARGER = 1.08  # type stands out if it is more than this many times the size of the body text
CELL_BREAK = " · "


class _Look(Struct, frozen=True, order=True):
    """How a line is set. Of two looks, the greater stands out more: by size first, then by capitals, and so on."""

    size: float
    capitals: bool
    bold: bool
    italic: bool


def as_markdown(given: Sequence[Paragraph]) -> str:
    """Return a document's paragraphs as Markdown headings, lists, quotations and text."""
    paragraphs = _with_dates_in_captions(_with_margin_labels(given))
    blocks: list[str] = []
    depth = 0  # of the list item just written, or 0 outside a list
    for paragraph, level in zip(paragraphs, _levels(paragraphs), strict=True):
        cells = (_inline(cell, plain=bool(level)) for cell in paragraph.cells)
        separator = "\n\n" if level == TITLE else CELL_BREAK
        text = separator.join(filter(None, cells))
        if paragraph.depth and not level:
            item = "  " * min(paragraph.depth - 1, depth) + f"- {text}"
            if depth:
                blocks[-1] += f"\n{item}"
            else:
                blocks.append(item)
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
    """Make headings of the sections' names in a CV that has them in its margin, beside each section's first line.

    The margin is where "Experience" or "Education" starts such a line. A name there may itself take two lines.
    """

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
    result: list[Paragraph] = []
    for row in paragraphs:
        is_short = 0 < len(label(row).text.split()) <= MAX_LABEL_WORDS and not YEAR.search(label(row).text)
        is_in_margin = row.left is not None and abs(row.left - margin) <= 1
        is_lone_first_line = not result and not row.cells[1:]
        if not is_in_margin or row.depth or not is_short or is_lone_first_line:
            result.append(row)
            continue
        opening = next((above for above in result[-2:] if above.heading == SECTION), None)
        if opening and _is_one_label(opening.text, label(row).text):
            opening.cells = [[*opening.cells[0], Run(" "), *row.cells[0]]]
        else:
            result.append(label(row))
        if row.cells[1:]:
            result.append(Paragraph(row.cells[1:]))
    return result


def _with_dates_in_captions(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Move dates that stand beside a list item up to the undated line above the list, such as a job's title.

    Where a side column has the town and then the dates, the dates may be level with the first bullets.
    """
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
    """Return runs as Markdown with their links, and unless `plain` with their bold and italics."""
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
    sizes: Counter[float] = Counter()  # how many characters there are of each size
    for paragraph in paragraphs:
        for run in paragraph.runs:
            sizes[round(run.size, 1)] += len(run.text)
    body_size = max(sizes, key=sizes.__getitem__)
    looks = [_look(paragraph, body_size) for paragraph in paragraphs]
    levels = [paragraph.heading for paragraph in paragraphs]
    largest = max((look.size for look in looks if look), default=0)
    tallest = [at for at, look in enumerate(looks) if look and look.size == largest]
    if TITLE not in levels and largest > body_size * LARGER and len(tallest) == 1:
        levels[tallest[0]] = TITLE
    elif TITLE not in levels and looks[0] and not levels[0] and not section_of(paragraphs[0].text):
        levels[0] = TITLE
    looks = [None if level else look for look, level in zip(looks, levels, strict=True)]
    if not any(level > TITLE for level in levels):
        for at in _sections(paragraphs, looks, body_size):
            levels[at] = SECTION
            looks[at] = None
    return list(_with_entries(paragraphs, looks, levels))


def _look(paragraph: Paragraph, body_size: float) -> _Look | None:
    """Return the look of a line's most prominent cell, or None if the line does not stand out as a heading would."""
    if paragraph.depth or len(paragraph.text) > MAX_HEADING_CHARACTERS or paragraph.text.endswith((".", ",")):
        return None
    cells = (Paragraph([cell]) for cell in paragraph.cells)
    looks = []
    for cell in cells:
        if cell.runs:
            first = cell.runs[0]
            in_capitals = cell.text.isupper() and not YEAR.search(cell.text)
            looks.append(_Look(round(first.size, 1), in_capitals, first.bold, first.italic))
    look = max(looks)
    is_label = any(run.bold and run.text.rstrip().endswith(":") for run in paragraph.runs[:-1])
    stands_out = look.size > body_size * LARGER or look.bold or look.capitals
    return look if stands_out and not is_label else None


def _sections(paragraphs: Sequence[Paragraph], looks: Sequence[_Look | None], body_size: float) -> Iterator[int]:
    """Yield the index of each section's heading.

    In a CV, those are the lines such as "Experience", and other short lines with the same look. In any other document,
    they are the lines that stand out most.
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
    section_looks = {short[at] for at in named}
    for at, look in short.items():
        # Where headings are merely bold, an employer's name looks the same. It is told by the dates that follow it.
        following = (
            paragraph.text
            for paragraph in paragraphs[at + 1 : at + 3]
            if not paragraph.depth and not paragraph.text.endswith(".")
        )
        is_only_bold = look.size <= body_size * LARGER and not look.capitals
        is_entry = is_only_bold and any(map(YEAR.search, following)) and at + 1 not in named and at + 2 not in named
        is_all_bold = all(run.bold == look.bold for run in paragraphs[at].runs)
        if at in named or (look in section_looks and is_all_bold and not is_entry and at - 1 not in named):
            yield at


def _with_entries(
    paragraphs: Sequence[Paragraph], looks: Sequence[_Look | None], levels: Sequence[int]
) -> Iterator[int]:
    """Yield each paragraph's level, with ENTRY and POSITION given to the lines that stand out within a section.

    The first line of a kind decides for all of that kind in its section: POSITION if it comes right under an entry, and
    else ENTRY. Lines are of one kind if they have the same look, and all or none of them have a year.
    """
    ranks: dict[tuple[_Look, bool], int] | None = None  # each kind's level; None where no entries are looked for
    last = 0
    for paragraph, look, level in zip(paragraphs, looks, levels, strict=True):
        if level > TITLE:
            ranks = {} if level == SECTION else None
        elif look and ranks is not None and (look.bold or not look.capitals):
            has_year = bool(YEAR.search(paragraph.text))
            if_new = POSITION if last == ENTRY else ENTRY
            level = ranks.setdefault((look, has_year), if_new)
            if level == last and not has_year:
                level = 0
        last = level
        yield last
