"""From pieces of lines on a page to paragraphs in reading order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace
from simplemma import is_known

from corpus_server.importing.document import YEAR, Paragraph, Run

# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
LINES_OF_A_COLUMN = 3  # at least
# Two sides of a page are rows, and no columns, if the side with fewer lines has both of these shares.
LEVEL_SHARE = 0.8  # of its lines are level with a line of the other side
DATES_SHARE = 0.4  # of its lines are dates that are level in that way
DATE_CHARACTERS = 35  # a date or a range of dates has fewer
WORDS_OF_A_FULL_LINE = 3  # at least
# These are in ems.
LINE_GAP = 0.8  # the lines of one paragraph are closer than this
LETTER_WIDTH = 0.6  # a guess at the mean
HANGING_INDENT = 2.0  # the most by which the lines of one paragraph differ in their indent
LABEL_WIDTH = 16  # a narrower line above a row of several cells is a label, and does not wrap
_OPEN_RANGE = re.compile(r"\d\s*(?:[–—-]|to)$")  # "2019 –" at a line's end
# "2019 – Mar 2021" or "2019 to present" at a line's end.
_ENDS_IN_A_RANGE = re.compile(r"\d{4}\s*(?:[–—-]|to)\s*(?:\w+\.? )?(?:\d{4}|present|current|now)\)?$", re.I)


class Fragment(Struct):
    """Words that stand together on one line."""

    runs: list[Run]
    x0: float
    x1: float
    top: float
    bottom: float
    page: int
    bullet: float | None = None  # the left edge of its bullet, if it has one

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs).strip()

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Fragment") -> bool:
        return abs(self.middle - other.middle) < min(self.size, other.size) / 2

    def append(self, word: "Fragment") -> None:
        self.runs += [replace(run, text=f" {run.text}") for run in word.runs]
        self.x1 = word.x1


def paragraphs_of(fragments: Sequence[Fragment]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for column in _columns(fragments):
        if column:
            paragraphs += _paragraphs(column)
    return paragraphs


def _columns(fragments: Sequence[Fragment]) -> Iterator[Sequence[Fragment]]:
    """Yield a page's fragments in reading order: what is above two columns, each column, and what is below."""
    starts = Counter(round(fragment.x0) for fragment in fragments)
    gutters = (x - 1 for x, count in starts.items() if count > 1)
    splits = []
    for gutter in gutters:
        splits += [split for split in _side_by_side(fragments, gutter) if _are_columns(*split, fragments)]
    best = max(splits, key=lambda split: len(split[0]) * len(split[1]), default=None)
    if not best:
        yield fragments
        return
    left, right = best
    within = [*left, *right]
    top = min(fragment.top for fragment in within)
    taken = set(map(id, within))
    rest = [fragment for fragment in fragments if id(fragment) not in taken]
    # The right column is read first if it opens with the largest text, which is taken for the owner's name.
    largest = max(fragments, key=lambda fragment: fragment.size)
    opens_right = any(fragment is largest for fragment in right[:LINES_OF_A_COLUMN])
    sides = (right, left) if opens_right else (left, right)
    above = [fragment for fragment in rest if fragment.top < top]
    below = [fragment for fragment in rest if fragment.top >= top]
    for part in (above, *sides, below):
        yield from _columns(part)


def _side_by_side(fragments: Sequence[Fragment], gutter: float) -> Iterator[tuple[list[Fragment], list[Fragment]]]:
    """Yield what lies left and right of a gutter, in each stretch where no line crosses it."""
    crossings = sorted((fragment.top, fragment.bottom) for fragment in fragments if fragment.x0 < gutter < fragment.x1)
    # A stretch runs from the foot of one crossing line to the top of the next. Two made-up lines bound the page.
    for (_, top), (bottom, _) in pairwise([(0.0, -1.0), *crossings, (float("inf"), 0.0)]):
        if bottom - top > LINES_OF_A_COLUMN * fragments[0].size / 2:
            band = [fragment for fragment in fragments if top < fragment.middle < bottom]
            left = [fragment for fragment in band if fragment.x0 < gutter]
            right = [fragment for fragment in band if fragment.x0 >= gutter]
            yield left, right


def _are_columns(left: list[Fragment], right: list[Fragment], drawn: Sequence[Fragment]) -> bool:
    """Return whether two sides are columns, and not the rows of a table or dates beside their titles.

    A PDF draws one column and then the other, but draws rows by going to and fro. `drawn` is in the order of drawing.
    """
    fewer, more = sorted((left, right), key=len)
    if len(fewer) < LINES_OF_A_COLUMN:
        return False
    is_left = {}
    for side in (left, right):
        for fragment in side:
            is_left[id(fragment)] = side is left
    order = [(fragment.page, is_left[id(fragment)]) for fragment in drawn if id(fragment) in is_left]
    side_changes = sum(
        page == next_page and side != next_side for (page, side), (next_page, next_side) in pairwise(order)
    )
    if side_changes > 2 * len({page for page, _ in order}):
        return False
    level = [fragment for fragment in fewer if any(map(fragment.is_level_with, more))]
    dates = [fragment for fragment in level if YEAR.search(fragment.text) and len(fragment.text) < DATE_CHARACTERS]
    return len(level) < LEVEL_SHARE * len(fewer) or len(dates) < DATES_SHARE * len(fewer)


def _paragraphs(fragments: Sequence[Fragment]) -> Iterator[Paragraph]:
    """Yield the paragraphs of one column, from the top. A list item's depth is told from the indent of its bullet."""
    rows: list[list[Fragment]] = []
    for fragment in sorted(fragments, key=lambda piece: piece.middle):
        if rows and rows[-1][0].is_level_with(fragment):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    indents: list[float] = []  # where the bullets of the open lists stand, the outermost first
    for cells in _with_wrapped_lines([sorted(row, key=lambda piece: piece.x0) for row in rows]):
        # A bullet beside a date or a label is a paragraph of its own.
        starts = [at for at, cell in enumerate(cells) if not at or cell[0].bullet is not None]
        for start, end in pairwise([*starts, len(cells)]):
            first = cells[start][0]
            if first.bullet is None:
                indents = []
            else:
                outer = [x for x in indents if x < first.bullet - first.size / 2]
                indents = [*outer, first.bullet]
            yield Paragraph([_unwrapped(cell) for cell in cells[start:end]], depth=len(indents), left=first.x0)


def _with_wrapped_lines(rows: list[list[Fragment]]) -> list[list[list[Fragment]]]:
    """Return the rows as lists of cells, and each cell as a list of its lines.

    A fragment that continues a cell above is added to that cell. The other fragments of its row begin a new row.
    """
    edge = max(row[-1].x1 for row in rows)
    joined: list[list[list[Fragment]]] = []
    above: list[tuple[list[Fragment], float]] = []  # the cells that may go on, each with the x that it may reach
    for row in rows:
        new_cells = []
        opened = []  # the cells that this row begins or continues, in the form of `above`
        for fragment, reach in zip(row, [*(following.x0 for following in row[1:]), edge], strict=True):
            fitting = (pair for pair in above if _goes_on(pair[0][-1], fragment, pair[1], row))
            cell, reach = next(fitting, ([], reach))
            if not cell:
                new_cells.append(cell)
            cell.append(fragment)
            opened.append((cell, reach))
        if new_cells:
            joined.append(new_cells)
            above = opened
        else:
            untouched = [pair for pair in above if all(pair[0] is not cell for cell, _ in opened)]
            above = opened + untouched
    return joined


def _goes_on(line: Fragment, following: Fragment, reach: float, row: Sequence[Fragment]) -> bool:
    """Return whether the following line continues this one's paragraph.

    In the main it does if it is aligned under this line, and its first word would not have fitted there. `reach` is how
    far right this line could have gone, and `row` is the row of `following`.
    """
    indent = following.x0 - line.x0
    is_under = following.top - line.bottom < LINE_GAP * line.size and following.x0 < line.x1 and line.x0 < following.x1
    if following.bullet is not None or not is_under or abs(line.size - following.size) > 1:
        return False
    is_its_year = YEAR.fullmatch(following.text) and _OPEN_RANGE.search(line.text.rpartition(" ")[0])
    if _OPEN_RANGE.search(line.text) or is_its_year:
        return True
    if line.bullet is None and following.text[0].isupper() and _ENDS_IN_A_RANGE.search(following.text):
        return False
    most_indent = HANGING_INDENT * line.size if line.bullet is not None else 1
    is_aligned = -1 <= indent < most_indent or (
        -HANGING_INDENT * line.size < indent < 0 and following.text[0].islower()
    )
    changes_weight = line.runs[-1].bold != following.runs[0].bold and not following.text[0].islower()
    next_word_width = (len(following.runs[0].text) + 2) * LETTER_WIDTH * line.size
    slack = 2 if following.text[0].islower() else 1  # the longest line may end short of the margin
    is_full = line.x1 + slack * next_word_width > reach and len(line.runs) >= WORDS_OF_A_FULL_LINE
    is_label = len(row) > 1 and (following is not row[-1] or line.x1 - line.x0 < LABEL_WIDTH * line.size)
    return is_aligned and is_full and not changes_weight and not is_label


def _unwrapped(lines: Sequence[Fragment]) -> list[Run]:
    """Return a cell's lines as one, and join a word that was broken at a line's end.

    A plain hyphen is dropped only if that makes a known word, so "develop-ment" loses it and "data-driven" does not.
    """
    runs = list(lines[0].runs)
    for line in lines[1:]:
        last = runs[-1]
        first = line.runs[0]
        broken = re.search(r"([^\W\d_]+)([-‐\xad])$", last.text)
        if broken and (broken[2] != "-" or is_known(broken[1] + first.text.strip(".,;:)"), lang="en")):
            runs[-1] = replace(last, text=last.text[:-1])
        runs += [first if broken else replace(first, text=f" {first.text}"), *line.runs[1:]]
    return runs
