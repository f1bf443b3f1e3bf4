"""A PDF is often edited by painting over words and typing others on top. The old ones are still in the file."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from pdfplumber.page import Page

from corpus_server.importing.document import SMALLEST_VISIBLE_POINTS

Box = dict[str, Any]  # as pdfplumber describes a letter, a word or a shape
_COVERING_ANNOTATIONS = ("FreeText", "Redact")


def without_overwritten(page: Page) -> tuple[Page, int]:
    """Return a page without its covered letters, and the number of words that went."""
    old = {id(letter): letter for letter in (*_painted_over(page), *_annotated_over(page))}
    if not old:
        return page, 0
    words = "".join(letter["text"] for letter in old.values()).split()
    return page.filter(lambda shape: id(shape) not in old), len(words)


def _painted_over(page: Page) -> Iterator[Box]:
    """Yield the letters under a shape on which new letters stand.

    With no new ones, it may be a see-through highlight.
    """
    letters_before = 0
    for shape in page.iter_layout_objects(list(page.layout)):
        if shape["object_type"] == "char":
            letters_before += 1
        elif (shape.get("fill") or shape["object_type"] == "image") and shape["height"] > SMALLEST_VISIBLE_POINTS:
            under = [letter for letter in page.chars[:letters_before] if _lies_in(letter, shape)]
            over = (
                letter for letter in page.chars[letters_before:] if letter["text"].strip() and _lies_in(letter, shape)
            )
            if under and any(_lies_in(new, old) for new, old in product(over, under)):
                yield from under


def _annotated_over(page: Page) -> Iterator[Box]:
    for annotation in page.annots:
        if getattr(annotation["data"].get("Subtype"), "name", "") in _COVERING_ANNOTATIONS:
            yield from (letter for letter in page.chars if _lies_in(letter, annotation))


def _lies_in(letter: Box, box: Box) -> bool:
    x = (letter["x0"] + letter["x1"]) / 2
    y = (letter["top"] + letter["bottom"]) / 2
    return bool(box["x0"] <= x <= box["x1"] and box["top"] <= y <= box["bottom"])
