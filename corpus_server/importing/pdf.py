"""The words that a reader of a PDF sees, and where each stands."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from statistics import median

import pdfplumber
from msgspec.structs import replace
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.page import Page
from pdfplumber.utils.exceptions import PdfminerException
from PIL import Image

from corpus_server.importing.document import (
    BULLET,
    MAX_PAGES,
    SMALLEST_VISIBLE_POINTS,
    Contents,
    Document,
    RefusedFileError,
    Run,
    hidden_words,
    raised,
)
from corpus_server.importing.overwritten import Box, without_overwritten
from corpus_server.importing.page_layout import Fragment, paragraphs_of
from corpus_server.importing.running_lines import without_running_lines

# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
PICTURE_PIXELS = 1800  # of a page's longer side
LEAST_CONTRAST = 8  # of 255
# These are in ems.
WORD_GAP = 0.12
SPACED_WORD_GAP = 0.5
CELL_GAP = 1.1
BULLET_GAP = 3.0
SPACED_LETTERS = 5
WIDER_GAP = 1.4
SMALL_CAPITALS_DROP = 0.5
SUPERSCRIPT_RISE = 0.2
STRIKE_HEIGHT = (0.12, 0.55)
BULLET_POINTS = (1.5, 8)
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi$|(?:cm|sf)(?:ss)?bx")  # in a font's name, TeX's included
_ITALIC = re.compile(r"(?i)ital|oblique|-\w*it$|(?:cm|sf)ti")
_TOUCHING_BULLETS = tuple("•◦▪●‣")  # some programs leave no gap after these
_ICONS = re.compile(r"(?i)awesome|icons|marvosym|academicons")
_SMALL_CAPITALS = re.compile(
    r"\W*(?=.*[A-Z]{2})(?=.*[A-Z]i|i[A-Z]{3})[A-Zi]{4,}\W*"
)  # some fonts spell that one letter small
_AS_DRAWN = str.maketrans("\xad\u2010\u2011", "---", "\u200b")
# A character that the font does not map to text.
_UNREADABLE = re.compile(r"\(cid:\d+\)|[\0\ufffd\ue000-\uf8ff]")


def read(content: bytes) -> Contents:
    """Return a PDF's visible text as one document, and say which hidden words and scanned pages were left out."""
    if b"%PDF" not in content[:1024]:
        raise RefusedFileError("it is not a PDF, whatever its name says")
    try:
        pdf = pdfplumber.open(io.BytesIO(content))
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise RefusedFileError("it is encrypted. Save a copy that needs no password") from error
        raise
    if len(pdf.pages) > MAX_PAGES:
        raise RefusedFileError(f"it passes the limit of {MAX_PAGES} pages")
    pages = []
    hidden = 0
    scanned = []
    for page in pdf.pages:
        standing, overwritten = without_overwritten(page)
        words = _words(standing)
        picture = _Picture(page)
        seen = [word for word in words if picture.shows(word)]
        hidden += len(words) - len(seen) + overwritten
        if page.images and not seen:
            scanned.append(str(page.page_number))
        pages.append(_fragments(page, seen))
        page.close()
    paragraphs = paragraphs_of(_stacked(without_running_lines(pages, pdf.pages)))
    if not pdf.pages:
        raise RefusedFileError("it is damaged: no page can be read")
    if not paragraphs:
        raise RefusedFileError(
            "it is a scan or a picture, with no text in it. Use the original, or run text recognition (OCR) on it"
        )
    left_out = [hidden_words(hidden)]
    if scanned:
        left_out.append(f"page {', '.join(scanned)}, a scan with no text")
    return Contents([Document(paragraphs)], "; ".join(filter(None, left_out)))


def _words(page: Page) -> list[Box]:
    """Return a page's words.

    Where spaces are letters, a small gap is a heading's letter spacing. TeX writes only gaps.
    """
    letters = [letter["text"] for letter in page.chars]
    if len(_UNREADABLE.findall("".join(letters))) * 2 > len(letters):
        raise RefusedFileError("its fonts do not say which letters they draw. Use the original, or export it again")
    has_spaces = letters.count(" ") * 20 > len(letters)
    written = page.dedupe_chars().filter(lambda shape: not _is_icon(shape))
    words = written.extract_words(
        use_text_flow=True,
        x_tolerance_ratio=SPACED_WORD_GAP if has_spaces else WORD_GAP,
        y_tolerance_ratio=SMALL_CAPITALS_DROP,
        return_chars=True,
    )
    return [word for word in words if word["upright"] and word["text"].strip("\u200b")]


def _is_icon(shape: Box) -> bool:
    """Return whether it is a glyph of an icon font that passes for a letter. Others may be bullets."""
    text = shape.get("text", "")
    return bool(text) and not BULLET.fullmatch(text) and bool(_ICONS.search(shape.get("fontname", "")))


class _Picture:
    """Text can be white, covered, struck out or off the page. Only the page as it is drawn tells."""

    def __init__(self, page: Page) -> None:
        self._scale = PICTURE_PIXELS / max(page.width, page.height)
        drawn = page.to_image(resolution=72 * self._scale, antialias=True, force_mediabox=True)
        self._image = drawn.original.convert("L")
        self._corner = page.bbox[:2]
        self._rules = [shape for shape in (*page.lines, *page.rects) if shape["height"] < BULLET_POINTS[0]]

    def shows(self, word: Box) -> bool:
        if word["chars"][0]["size"] < SMALLEST_VISIBLE_POINTS or self._is_struck(word):
            return False
        letters = [letter for letter in word["chars"] if letter["text"].isalnum()]
        inked = "".join("x" if self._has_ink(letter) else "_" for letter in letters)
        return "___" not in inked and inked.count("_") * 2 <= len(inked)

    def _has_ink(self, letter: Box) -> bool:
        """Return whether a letter's shade varies from side to side, so that a rule behind it counts for nothing."""
        sides = (letter["x0"], letter["top"], letter["x1"], letter["bottom"])
        left, top, right, bottom = (
            round((at - corner) * self._scale) for at, corner in zip(sides, self._corner * 2, strict=True)
        )
        trim = (bottom - top) // 5  # the lines above and below reach in
        if right <= left:  # an accent has no width
            return True
        area = self._image.crop((left, top + trim, right, bottom - trim))
        shades = area.resize((area.width, 1), Image.Resampling.BOX).tobytes()
        return max(shades) - min(shades) >= LEAST_CONTRAST

    def _is_struck(self, word: Box) -> bool:
        """Return whether a rule crosses a word above its baseline. One that is painted over does not count."""
        first = word["chars"][0]
        baseline = first["bottom"] - (first["matrix"][5] - first["y0"])
        least, most = STRIKE_HEIGHT
        crossing = (
            rule
            for rule in self._rules
            if least < (baseline - rule["top"]) / first["size"] < most
            and rule["x0"] - 1 <= word["x0"] < word["x1"] <= rule["x1"] + 1
        )
        return any(self._runs_across(rule, word) for rule in crossing)

    def _runs_across(self, rule: Box, word: Box) -> bool:
        x0 = word["x0"] - self._corner[0]
        x1 = word["x1"] - self._corner[0]
        y = rule["top"] - self._corner[1]
        left, right, top = (round(at * self._scale) for at in (x0, x1, y))
        rows = (
            self._image.crop((left + 1, row, max(right - 1, left + 2), row + 1)).tobytes()
            for row in range(top - 1, top + 3)
        )
        paper = self._image.crop((left, top - round(word["height"] * self._scale / 2), right + 1, top)).tobytes()
        shade = max(set(paper), key=paper.count)
        return any(all(abs(pixel - shade) >= LEAST_CONTRAST for pixel in row) for row in rows)


def _fragments(page: Page, words: Sequence[Box]) -> list[Fragment]:
    """Return a page's pieces of lines, in the order in which they are drawn."""
    fragments: list[Fragment] = []
    links = page.hyperlinks
    for word in _without_letter_spacing(words):
        new = Fragment(list(_runs(word, links)), word["x0"], word["x1"], word["top"], word["bottom"], page.page_number)
        last = fragments[-1] if fragments else None
        if last and last.is_level_with(new) and -1 < new.x0 - last.x1 < CELL_GAP * new.size:
            last.append(new)
        else:
            fragments.append(new)
    return _with_bullets(page, fragments)


def _without_letter_spacing(words: Sequence[Box]) -> Iterator[Box]:
    """Yield the words, with "E D U C A T I O N" as one. Its words are told apart by the wider gaps."""
    for (is_letter, _), alike in groupby(words, lambda word: (len(word["text"]) == 1, round(word["bottom"]))):
        run = list(alike)
        gaps = [following["x0"] - word["x1"] for word, following in pairwise(run)]
        if not is_letter or len(run) < SPACED_LETTERS or not 0 < median(gaps) < run[0]["height"] * CELL_GAP:
            yield from run
            continue
        joined = run[0]
        for word, gap in zip(run[1:], gaps, strict=True):
            if gap > median(gaps) * WIDER_GAP:
                yield joined
                joined = word
            else:
                parts = {"text": joined["text"] + word["text"], "chars": joined["chars"] + word["chars"]}
                joined = joined | parts | {"x1": word["x1"]}
        yield joined


def _runs(word: Box, links: Sequence[Box]) -> Iterator[Run]:
    x = (word["x0"] + word["x1"]) / 2
    y = (word["top"] + word["bottom"]) / 2
    link = next((link["uri"] for link in links if link["x0"] < x < link["x1"] and link["top"] < y < link["bottom"]), "")
    letter = next((letter for letter in word["chars"] if letter["text"].isalnum()), word["chars"][0])
    # An icon beside an address is a letter of no alphabet.
    text = word["text"] if BULLET.fullmatch(word["text"]) else _UNREADABLE.sub("", _spelt(word, letter))
    if _SMALL_CAPITALS.fullmatch(text):
        text = text.upper()
    text = text.translate(_AS_DRAWN)
    font = letter["fontname"]
    yield Run(
        unicodedata.normalize("NFC", text), letter["size"], bool(_BOLD.search(font)), bool(_ITALIC.search(font)), link
    )


def _spelt(word: Box, usual: Box) -> str:
    def is_raised(letter: Box) -> bool:
        return bool(letter["matrix"][5] - usual["matrix"][5] > SUPERSCRIPT_RISE * usual["size"])

    if not any(map(is_raised, word["chars"])):
        return str(word["text"])
    return "".join(raised(letter["text"]) if is_raised(letter) else letter["text"] for letter in word["chars"])


def _with_bullets(page: Page, fragments: list[Fragment]) -> list[Fragment]:
    """Return the fragments with their bullets noted and taken out of the text.

    A browser draws its bullets as shapes.
    """
    least, most = BULLET_POINTS
    shapes = (
        shape
        for shape in (*page.curves, *page.rects)
        if least < shape["width"] < most and least < shape["height"] < most
    )
    marks = [
        Fragment([], shape["x0"], shape["x1"], shape["top"], shape["bottom"], page.page_number) for shape in shapes
    ]
    marks += (fragment for fragment in fragments if BULLET.fullmatch(fragment.text))
    texts = [fragment for fragment in fragments if fragment.text and not BULLET.fullmatch(fragment.text)]
    for fragment in texts:
        before = (mark for mark in marks if 0 <= fragment.x0 - mark.x1 < BULLET_GAP * fragment.size)
        if BULLET.fullmatch(fragment.runs[0].text):
            fragment.bullet = fragment.x0
            fragment.runs = fragment.runs[1:]
        elif fragment.runs[0].text.startswith(_TOUCHING_BULLETS):
            fragment.bullet = fragment.x0
            fragment.runs[0] = replace(fragment.runs[0], text=fragment.runs[0].text[1:])
        else:
            level = (mark.x0 for mark in before if fragment.top < mark.middle < fragment.bottom)
            fragment.bullet = next(level, fragment.bullet)
    return texts


def _stacked(pages: list[list[Fragment]]) -> list[Fragment]:
    """Return all pages' fragments as one long page, so that a column or a sentence goes on across a break."""
    end = 0.0
    for fragments in filter(None, pages):
        shift = end - min(fragment.top for fragment in fragments)
        for fragment in fragments:
            fragment.top = fragment.top + shift
            fragment.bottom = fragment.bottom + shift
        end = max(fragment.bottom for fragment in fragments) + 1
    return list(chain.from_iterable(pages))
