"""From a CV's headings, bold lines, lists and tables to its entries."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.agent.career.timeline.captions import Caption, captions_in
from corpus_server.agent.career.timeline.periods import Period
from corpus_server.agent.career.timeline.vocabulary import (
    Section,
    degree_level,
    has,
    is_break,
    is_job_title,
    section_of,
)
from corpus_server.corpus.note import CELL_BREAK, Block, Note
from corpus_server.index.languages import detect

MAX_BLOCKS = 1000
MAX_HEADING_CHARACTERS = 50
LINES_OF_A_CAPTION = 3
SECTION_LEVEL, BELOW_HEADINGS = 2, 7


class Entry(Struct, frozen=True):
    kind: Literal["job", "education", "break"]
    title: str
    employer: str  # or the school
    period: Period
    path: str
    blocks: tuple[int, ...]  # those of the note that it was read from
    details: tuple[int, ...] = ()  # those that tell what was done there

    @property
    def name(self) -> str:
        return " at ".join(filter(None, [self.title, self.employer]))


class _Line(Struct):
    block: int
    rank: int  # a heading's level; all other lines rank below those, and items below them
    section: Section | None
    captions: list[Caption]  # none in prose
    names_section: bool = False
    alone: bool = False  # a row, which has all its parts

    @property
    def first(self) -> Caption:
        return self.captions[0] if self.captions else Caption()


class _Employer(Struct, frozen=True):
    """A line that names the employer of the positions under it."""

    line: _Line
    whole: Period | None  # the time there, if it gives that
    lists_positions: bool  # as items

    @property
    def is_sure(self) -> bool:
        """A heading with dates or a town is no mere kind of work."""
        return self.line.rank < BELOW_HEADINGS and bool(self.whole or self.line.first.names[1:])


def read_entries(note: Note, *, is_cv: bool) -> list[Entry]:
    """Outside a CV, only what stands under a heading of jobs or of education."""
    lines = list(_lines(note, is_cv))
    entries: list[Entry] = []
    taken: set[int] = set()
    for at, line in enumerate(lines):
        if line.section in ("job", "education") and any(one.period for one in line.captions):
            own = [at] if line.alone else _completed(lines, at, taken)
            taken.update(own)
            entries += _entries(note.path, [lines[index] for index in own], _employer_above(lines, min(own), entries))
    headings = (line.block for line in lines if line.rank < BELOW_HEADINGS)
    starts = sorted({*headings, *(entry.blocks[0] for entry in entries), *(entry.blocks[-1] for entry in entries)})
    return [replace(entry, details=_details(entry, starts, len(note.blocks))) for entry in entries]


def _lines(note: Note, is_cv: bool) -> Iterator[_Line]:
    language = detect(" ".join(block.text for block in note.blocks[:MAX_BLOCKS]).split())
    # Where a CV says which part is its jobs, "Pro bono" and "Outside work" are not.
    has_job_section = any(_section_named(block, block.text) == "job" for block in note.blocks[:MAX_BLOCKS])
    opening = section_of(note.title) or ("job" if is_cv and not has_job_section else None)
    sections: list[tuple[int, Section]] = []
    for index, block in enumerate(note.blocks[:MAX_BLOCKS]):
        if block.quoted or block.header or block.kind == "code":
            continue
        rank = block.level or BELOW_HEADINGS + block.depth
        for text in _texts(block):
            named = _section_named(block, text)
            rank = min(rank, BELOW_HEADINGS - 1) if named else rank
            if named or block.level:
                sections = [*((r, s) for r, s in sections if r < rank), *([(rank, named)] if named else [])]
            section = sections[-1][1] if sections else opening
            if (section or is_cv) and degree_level(text) and has("schools", text) and not is_job_title(text):
                section = "education"
            captions = [] if named or not section else captions_in(text, language, studies=section == "education")
            yield _Line(index, rank, section, captions, bool(named), block.kind == "row")


def _section_named(block: Block, text: str) -> Section | None:
    could_be = block.kind in ("heading", "text") and len(text) < MAX_HEADING_CHARACTERS
    return section_of(text, is_heading=block.level == SECTION_LEVEL) if could_be else None


def _texts(block: Block) -> list[str]:
    if block.kind != "row":
        return block.text.split("\n")
    # "From" and "To" may be columns of their own.
    cells = block.text.split(CELL_BREAK)
    ends = [name.strip().lower() in ("to", "until", "end", "ended") for name in block.columns.split(CELL_BREAK)]
    return ["".join((" – " if is_end else CELL_BREAK) + cell for cell, is_end in zip(cells, ends, strict=False))]


def _completed(lines: Sequence[_Line], at: int, taken: set[int]) -> list[int]:
    """A dated line, and those next to it that supply the title or the name that it lacks."""
    own = [at]
    for step in (-1, 1):
        for index in range(at + step, at + step * LINES_OF_A_CAPTION, step):
            if not 0 <= index < len(lines) or index in taken or not _belongs(lines[index], lines[index - step], step):
                break
            has_title = any(lines[one].first.title for one in own)
            has_name = any(lines[one].first.names for one in own)
            new = lines[index].first
            # A name beside the dates is often a place, so one that stands above them comes first.
            gives_name = new.names and not new.title and (not has_name or (step < 0 and not has_title))
            if (new.title and not has_title) or gives_name:
                own.append(index)
            else:
                break
            if new.title and new.names:
                break
    return own


def _belongs(line: _Line, beside: _Line, step: int) -> bool:
    if not line.captions or line.alone or any(one.period for one in line.captions):
        return False
    if line.rank == beside.rank:
        return line.rank == BELOW_HEADINGS or (line.rank > BELOW_HEADINGS and step > 0)
    if step > 0:
        return line.rank >= BELOW_HEADINGS or line.rank > beside.rank
    return line.rank < beside.rank


def _employer_above(lines: Sequence[_Line], at: int, entries: Sequence[Entry]) -> _Employer | None:
    rank = lines[at].rank
    for index in reversed(range(at)):
        if (line := lines[index]).names_section:
            return None
        is_above = line.rank < rank or line.rank == rank == BELOW_HEADINGS
        if is_above and line.first.names and not line.first.title:
            told = [entry for entry in entries if line.block in entry.blocks]
            if line.rank < BELOW_HEADINGS or told or index == at - 1:
                items = (one for one in lines[index : at + LINES_OF_A_CAPTION] if one.rank > BELOW_HEADINGS)
                whole = next((entry.period for entry in told if not entry.title), None)
                return _Employer(line, whole, any(one.first.title and one.first.period for one in items))
        rank = min(rank, line.rank)
    return None


def _entries(path: str, own: Sequence[_Line], above: _Employer | None) -> Iterator[Entry]:
    """The first of `own` has the dates."""
    dated, studies = own[0], own[0].section == "education"
    in_order = sorted(own, key=lambda line: (line is dated and not dated.first.title, line.block))
    names = [name for line in in_order for name in line.first.names]
    title, employer = next((line.first.title for line in own if line.first.title), ""), next(iter(names), "")
    if not title and studies and not has("schools", employer):
        return
    if not title and dated.rank > BELOW_HEADINGS and above:  # a position of an unusual name, or else a deed
        title, employer = employer if above.lists_positions else "", ""
    blocks, whole = {line.block for line in own}, None
    # Under a heading that surely names an employer, a name beside a position is its team or its town.
    if above and title and (not employer or above.is_sure):
        employer, whole = above.line.first.names[0], above.whole
        blocks.add(above.line.block)
    steps = [replace(dated.first, title=title), *dated.captions[1:]]
    for step, period in zip(steps, _periods(steps, whole), strict=True):
        if not period or not (step.title or employer) or has("unpaid", step.title):
            continue
        if is_break(step.title):
            yield Entry("break", step.title, "", period, path, tuple(sorted(blocks)))
        elif studies or period.ranged or (step.title and employer):
            yield Entry("education" if studies else "job", step.title, employer, period, path, tuple(sorted(blocks)))


def _periods(steps: Sequence[Caption], whole: Period | None) -> list[Period | None]:
    """A position that is given no end lasts until the next one, or until the owner left."""
    periods: list[Period | None] = []
    for step, following in zip(steps, [*steps[1:], Caption()], strict=True):
        period = step.period or (whole if following.period and not periods else None)
        if period and following.period and period.last.count > following.period.start.count:
            period = Period(period.start, following.period.start)
        elif period and whole and not period.end:
            period = Period(period.start, whole.end)
        periods.append(period)
    return periods


def _details(entry: Entry, starts: Sequence[int], count: int) -> tuple[int, ...]:
    first = entry.blocks[-1]
    return tuple(range(first, next((start for start in starts if start > first), count)))
