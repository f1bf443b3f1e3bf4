"""Removes the letters of a PDF that someone replaced.

A PDF is often edited by painting over words and typing others on top, which leaves the old words in the file. Words
that are covered and not replaced leave no ink, so `pdf.py` drops those.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

from pdfplumber.page import Page
from pdfplumber.utils.text import extract_words

from corpus_server.importing.document import SMALLEST_VISIBLE_POINTS

Box = dict[str, Any]  # as pdfplumber describes a letter, a word or a shape
_COVERING_ANNOTATIONS = ("FreeText", "Redact")


def without_overwritten(page: Page) -> tuple[Page, int]:
    """Return a page without the letters that were replaced, and the number of words that they made."""
    # Letters are dicts, which cannot go in a set. `filter` is given the very same objects, so their ids serve.
    old = {id(letter): letter for letter in (*_painted_over(page), *_annotated_over(page))}
    if not old:
        return page, 0
    words = extract_words(list(old.values()))
    return page.filter(lambda shape: id(shape) not in old), len(words)


def _painted_over(page: Page) -> Iterator[Box]:
    """Yield the letters under each shape that has new letters on top of them.

    A shape with no letters on top may be a see-through highlight, so it is ignored.
    """
    # Objects come in the order of their drawing, as `page.chars` does. So this count splits the letters at each shape.
    letters_before = 0
    for shape in page.iter_layout_objects(list(page.layout)):
        if shape["object_type"] == "char":
            letters_before += 1
        elif _could_cover_text(shape):
            under = [letter for letter in page.chars[:letters_before] if centre_is_in(letter, shape)]
            if under and _is_typed_over(under, page.chars[letters_before:], shape):
                yield from under


def _could_cover_text(shape: Box) -> bool:
    """Return whether a shape is filled, and is taller than an underline or a table's rule."""
    is_filled = shape.get("fill") or shape["object_type"] == "image"
    return bool(is_filled and shape["height"] > SMALLEST_VISIBLE_POINTS)


def _is_typed_over(under: list[Box], later: list[Box], shape: Box) -> bool:
    over = [letter for letter in later if letter["text"].strip() and centre_is_in(letter, shape)]
    return any(centre_is_in(new, old) for new, old in product(over, under))


def _annotated_over(page: Page) -> Iterator[Box]:
    for annotation in page.annots:
        if getattr(annotation["data"].get("Subtype"), "name", "") in _COVERING_ANNOTATIONS:
            yield from (letter for letter in page.chars if centre_is_in(letter, annotation))


def centre_is_in(letter: Box, box: Box) -> bool:
    x = (letter["x0"] + letter["x1"]) / 2
    y = (letter["top"] + letter["bottom"]) / 2
    return bool(box["x0"] <= x <= box["x1"] and box["top"] <= y <= box["bottom"])
