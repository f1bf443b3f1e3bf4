"""Page numbers, and the lines that recur in the margins of a PDF's pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pdfplumber.page import Page

from corpus_server.importing.page_layout import Fragment

MARGIN = 0.09  # of a page's height
_PAGE_NUMBER = re.compile(r"(?i)(?:page |- )?(\d{1,3})(?: ?(?:/|of) ?\d{1,3})?(?: -)?")


def without_running_lines(fragments: list[list[Fragment]], pages: Sequence[Page]) -> list[list[Fragment]]:
    """A page's number goes with what stands beside it. A line that recurs stays only as the title."""
    running: list[Fragment] = []
    recurring: dict[tuple[int, str], list[Fragment]] = defaultdict(list)
    for on_page, page in zip(fragments, pages, strict=True):
        numbers = (page.page_number, page.page_number - 1)  # a cover may not count
        for line in _in_margins(on_page, page):
            if any((found := _PAGE_NUMBER.fullmatch(one.text)) and int(found[1]) in numbers for one in line):
                running += line
            text = " ".join(one.text for one in line)
            for unnumbered in {text, *(re.sub(rf"\b{number}\b", "", text, count=1) for number in numbers)}:
                recurring[round(line[0].top), unnumbered] += line
    largest = max((one.size for on_page in fragments[:1] for one in on_page), default=0)
    for alike in recurring.values():
        if len({one.page for one in alike}) > 1:
            running += (one for one in alike if one.page > 1 or one.size < largest)
    gone = set(map(id, running))
    return [[one for one in on_page if id(one) not in gone] for on_page in fragments]


def _in_margins(fragments: Sequence[Fragment], page: Page) -> Iterator[list[Fragment]]:
    left = [
        fragment for fragment in fragments if not MARGIN < (fragment.middle - page.bbox[1]) / page.height < 1 - MARGIN
    ]
    while left:
        first, *rest = left
        yield [first, *filter(first.is_level_with, rest)]
        left = [one for one in rest if not first.is_level_with(one)]
