"""Page numbers, and the lines that recur in the margins of a PDF's pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pdfplumber.page import Page

from corpus_server.importing.page_layout import Fragment

# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
MARGIN = 0.09  # of a page's height
_PAGE_NUMBER = re.compile(r"(?i)(?:page |- )?(\d{1,3})(?: ?(?:/|of) ?\d{1,3})?(?: -)?")  # "2", "- 2 -" or "Page 2 of 3"


def without_running_lines(fragments: list[list[Fragment]], pages: Sequence[Page]) -> list[list[Fragment]]:
    """Return each page's fragments without the lines in its top and bottom margins that have its number or that recur.

    A recurring line is kept on the first page if it is the largest text there, since it is then the title.
    """
    running: list[Fragment] = []
    recurring: dict[tuple[int, str], list[Fragment]] = defaultdict(list)
    for on_page, page in zip(fragments, pages, strict=True):
        numbers = (page.page_number, page.page_number - 1)  # a cover may not count
        for line in _in_margins(on_page, page):
            found = (_PAGE_NUMBER.fullmatch(fragment.text) for fragment in line)
            if any(written and int(written[1]) in numbers for written in found):
                running += line
            text = " ".join(fragment.text for fragment in line)
            # "Ada Lund 2" and "Ada Lund 3" recur, if they are at the same height.
            for unnumbered in {text, *(re.sub(rf"\b{number}\b", "", text, count=1) for number in numbers)}:
                recurring[round(line[0].top), unnumbered] += line
    first_page = fragments[0] if fragments else []
    largest = max((fragment.size for fragment in first_page), default=0)
    for alike in recurring.values():
        if len({fragment.page for fragment in alike}) > 1:
            running += (fragment for fragment in alike if fragment.page > 1 or fragment.size < largest)
    gone = set(map(id, running))
    return [[fragment for fragment in on_page if id(fragment) not in gone] for on_page in fragments]


def _in_margins(fragments: Sequence[Fragment], page: Page) -> Iterator[list[Fragment]]:
    """Yield each line in a page's top and bottom margins, as the fragments that are level with one another."""
    remaining = [
        fragment for fragment in fragments if not MARGIN < (fragment.middle - page.bbox[1]) / page.height < 1 - MARGIN
    ]
    while remaining:
        first, *rest = remaining
        yield [first, *filter(first.is_level_with, rest)]
        remaining = [fragment for fragment in rest if not first.is_level_with(fragment)]
