"""The table in which the owner confirms what a CV says. It is a private note.

Each row has one entry, with a copy of the CV's lines that it was read from. A row counts for a reader only while they
can read those lines, the title and the employer in the CV itself. So a row still holds if the CV is renamed, shows
nothing if the CV is hidden, and lapses if those lines are changed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, get_args

from msgspec import Struct

from corpus_server.corpus.note import CELL_BREAK, Note
from corpus_server.corpus.text import fold
from corpus_server.profile.entry import Entry, EntryKind
from corpus_server.profile.periods import period_in

RowKind = Literal[EntryKind, "none"]  # "none" for lines that were taken for an entry, and are not one
ROW_KINDS: tuple[RowKind, ...] = get_args(RowKind)
COLUMNS = ("Kind", "Title", "Employer or school", "Period", "The CV's lines")
LINE_BREAK = " ¶ "
MAX_LINE_WORDS = 40


class Row(Struct, frozen=True):
    kind: RowKind
    title: str
    employer: str
    period: str
    lines: tuple[str, ...]


def plain_words(text: str) -> str:
    """Return a text as it is compared: its words alone, with a space at each end."""
    words = re.findall(r"[^\W_]+", fold(text))
    return f" {' '.join(words)} "


def line_of(note: Note, block: int) -> str:
    """Return the opening words of a block, as the table keeps them."""
    return " ".join(note.blocks[block].prose.split()[:MAX_LINE_WORDS]).replace("¶", " ")


def row_of(entry: Entry, note: Note) -> Row:
    lines = tuple(line_of(note, block) for block in entry.blocks)
    return Row(entry.kind, entry.title, entry.employer, str(entry.period), lines)


def rows_in(tables: Iterable[Note]) -> list[Row]:
    rows = []
    for block in chain.from_iterable(table.blocks for table in tables):
        if block.kind != "row" or block.header:
            continue
        cells = [cell.strip() for cell in block.text.split(CELL_BREAK)]
        kinds = [kind for kind in ROW_KINDS if kind == fold(cells[0])]
        if kinds and len(cells) == len(COLUMNS):
            _, title, employer, period, lines = cells
            rows.append(Row(kinds[0], title, employer, period, tuple(lines.split(LINE_BREAK.strip()))))
    return rows


def as_table(rows: Sequence[Row]) -> str:
    lines = [COLUMNS, ("-",) * len(COLUMNS)]
    for row in rows:
        cells = (row.kind, row.title, row.employer, row.period, LINE_BREAK.join(row.lines))
        lines.append(tuple(re.sub(r"[\\`*_\[\]<#$~=%|&]", r"\\\g<0>", " ".join(cell.split())) for cell in cells))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


class Cv:
    """One reader's view of a CV, in which rows are looked up."""

    def __init__(self, note: Note) -> None:
        self._note = note
        self._lines = [plain_words(line_of(note, at)) for at in range(len(note.blocks))]
        self._words = plain_words(" ".join(block.text for block in note.blocks))

    def has(self, words: str) -> bool:
        """Return whether the CV has each part of a title or a name, where the parts are divided by commas."""
        return all(plain_words(part) in self._words for part in words.split(",") if plain_words(part).strip())

    def lines_with(self, title: str, employer: str, dates: str) -> tuple[str, ...]:
        """Return the lines that have these values and lie closest together. Empty if one of them is nowhere."""
        texts = [plain_words(block.text) for block in self._note.blocks]
        values = [plain_words(value.partition(",")[0]) for value in (title, employer)] + [plain_words(dates)]
        places = []  # for each value, the blocks that have it
        for value in values:
            if value.strip():
                places.append([at for at, text in enumerate(texts) if value in text])
        if len(places) < 2 or not all(places) or not self.has(title) or not self.has(employer):
            return ()
        runs = [_nearest_to(dated, places) for dated in places[-1]]
        return tuple(line_of(self._note, at) for at in min(runs, key=lambda run: run[-1] - run[0]))

    def blocks_of(self, row: Row) -> tuple[int, ...]:
        """Return the blocks that are a row's lines, in order and as close together as can be. Empty if one is gone."""
        places = []  # for each of the row's lines, the blocks that are that line
        for wanted in map(plain_words, row.lines):
            places.append([at for at, line in enumerate(self._lines) if line == wanted])
        if not all(places) or not self.has(row.title) or not self.has(row.employer):
            return ()
        runs = [_ending_at(end, places) for end in places[-1]]
        return min(filter(None, runs), key=lambda run: run[-1] - run[0], default=())

    def entries(self, rows: Iterable[Row], proposed: Sequence[Entry]) -> Iterator[Entry]:
        """Yield the entries that the rows confirm, and those of the `proposed` that no row has settled."""
        settled: set[int] = set()
        for row in rows:
            blocks = self.blocks_of(row)
            written = period_in(row.period)
            settled.update(blocks)
            if blocks and written and row.kind != "none":
                details = next((guess.details for guess in proposed if guess.blocks[-1] == blocks[-1]), blocks[-1:])
                yield Entry(
                    row.kind, row.title, row.employer, written.period, self._note.path, blocks, details, "confirmed"
                )
        yield from (entry for entry in proposed if not settled.issuperset(self._dated_blocks(entry)))

    def _dated_blocks(self, entry: Entry) -> list[int]:
        """Return those of an entry's blocks that have a date, or all of them if none has."""
        return [at for at in entry.blocks if re.search(r"\d\d", self._lines[at])] or list(entry.blocks)


def _ending_at(end: int, places: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """Return a block for each of a row's lines, working upwards from `end` to the nearest each time, or nothing.

    `places` has, for each line, the blocks that are that line. `end` is one of those of the last line.
    """
    run = [end]
    for blocks in reversed(places[:-1]):
        above = [at for at in blocks if at < run[0]]
        if not above:
            return ()
        run.insert(0, above[-1])
    return tuple(run)


def _nearest_to(dated: int, places: Sequence[Sequence[int]]) -> list[int]:
    """Return the block of each value that is nearest to the dates, in order. Of two as near, the one above wins."""

    def distance(at: int) -> tuple[int, int]:
        return abs(at - dated), at

    return sorted({min(blocks, key=distance) for blocks in places})
