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
from corpus_server.importing.overwritten import Box, centre_is_in, without_overwritten
from corpus_server.importing.page_layout import Fragment, paragraphs_of
from corpus_server.importing.running_lines import without_running_lines

# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
PICTURE_PIXELS = 1800  # of a page's longer side
LEAST_CONTRAST = 8  # of 255
UNSEEN_LETTERS = 3  # a word is hidden if so many letters in a row leave no ink
SPACED_LETTERS = 5  # so many single letters in a row are a heading with letter spacing
WIDER_GAP = 1.4  # in such a heading, a gap of this many times the usual one ends a word
BULLET_SIZE_RANGE = (1.5, 8)  # in points, for a bullet that is drawn as a shape
MAX_RULE_THICKNESS = 1.5  # in points
MAX_UNREADABLE_SHARE = 0.5  # of a page's letters
LEAST_SHARE_OF_SPACES = 0.05  # in a PDF that stores its spaces
# The rest are multiples of the font's size.
WORD_GAP = 0.12  # ends a word in a PDF that stores no spaces
SPACED_WORD_GAP = 0.5  # ends a word in one that does
CELL_GAP = 1.1  # ends a piece of a line, as between two columns
BULLET_GAP = 3.0  # the most that a bullet stands from its text
LINE_TOLERANCE = 0.5  # how far letters of one word may differ in their tops, as small capitals do
SUPERSCRIPT_RISE = 0.2
STRIKE_HEIGHT = (0.12, 0.55)  # above the baseline
_POINTS_AN_INCH = 72
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi$|(?:cm|sf)(?:ss)?bx")  # in a font's name, TeX's included
_ITALIC = re.compile(r"(?i)ital|oblique|-\w*it$|(?:cm|sf)ti")
_TOUCHING_BULLETS = tuple("•◦▪●‣")  # some programs leave no gap after these
_ICONS = re.compile(r"(?i)awesome|icons|marvosym|academicons")
# "ENGiNEER": some fonts store a word in small capitals as capitals, except for each i.
_SMALL_CAPITALS = re.compile(r"\W*(?=.*[A-Z]{2})(?=.*[A-Z]i|i[A-Z]{3})[A-Zi]{4,}\W*")
# Soft and unbreakable hyphens become plain ones, and a zero-width space goes.
_PLAIN_HYPHENS = str.maketrans("\xad\u2010\u2011", "---", "\u200b")
# A character that the font does not map to text.
_UNREADABLE = re.compile(r"\(cid:\d+\)|[\0\ufffd\ue000-\uf8ff]")


def read(content: bytes) -> Contents:
    """Return a PDF's visible text as one document, and say what was left out."""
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
    if not pdf.pages:
        raise RefusedFileError("it is damaged: no page can be read")
    pages = []
    hidden = 0
    scanned = []
    with_sideways_text = []
    for page in pdf.pages:
        cleaned_page, replaced_words = without_overwritten(page)
        all_words = _words(cleaned_page)
        words = [word for word in all_words if word["upright"]]
        if len(words) < len(all_words):
            with_sideways_text.append(str(page.page_number))
        picture = _Picture(page)
        seen = [word for word in words if picture.shows(word)]
        hidden += len(words) - len(seen) + replaced_words
        if page.images and not seen:
            scanned.append(str(page.page_number))
        pages.append(_fragments(page, seen))
        page.close()
    pages = without_running_lines(pages, pdf.pages)
    paragraphs = paragraphs_of(_stacked(pages))
    if not paragraphs and with_sideways_text:
        raise RefusedFileError("all of its text stands sideways. Turn its pages upright, and save it again")
    if not paragraphs:
        raise RefusedFileError(
            "it is a scan or a picture, with no text in it. Use the original, or run text recognition (OCR) on it"
        )
    left_out = [hidden_words(hidden)]
    if len(scanned) == 1:
        left_out.append(f"page {scanned[0]}, a scan with no text")
    elif scanned:
        left_out.append(f"pages {', '.join(scanned)}, scans with no text")
    if with_sideways_text:
        page_or_pages = "page" if len(with_sideways_text) == 1 else "pages"
        left_out.append(f"text that stands sideways on {page_or_pages} {', '.join(with_sideways_text)}")
    return Contents([Document(paragraphs)], "; ".join(filter(None, left_out)))


def _words(page: Page) -> list[Box]:
    """Return a page's words.

    Most PDFs store their spaces, and there a small gap is only letter spacing. TeX stores none, so there a small gap
    ends a word.
    """
    letters = [letter["text"] for letter in page.chars]
    if len(_UNREADABLE.findall("".join(letters))) > MAX_UNREADABLE_SHARE * len(letters):
        raise RefusedFileError("its fonts do not say which letters they draw. Use the original, or export it again")
    has_spaces = letters.count(" ") > LEAST_SHARE_OF_SPACES * len(letters)
    written = page.dedupe_chars().filter(lambda shape: not _is_icon(shape))
    words = written.extract_words(
        use_text_flow=True,
        x_tolerance_ratio=SPACED_WORD_GAP if has_spaces else WORD_GAP,
        y_tolerance_ratio=LINE_TOLERANCE,
        return_chars=True,
    )
    return [word for word in words if word["text"].strip("\u200b")]


def _is_icon(shape: Box) -> bool:
    """Return whether a shape is a letter in an icon font, such as a phone stored as "O". Bullets do not count."""
    text = shape.get("text", "")
    return bool(text) and not BULLET.fullmatch(text) and bool(_ICONS.search(shape.get("fontname", "")))


class _Picture:
    """A page as it is drawn, which tells whether a word is white, covered, struck out or off the page."""

    def __init__(self, page: Page) -> None:
        self._scale = PICTURE_PIXELS / max(page.width, page.height)
        drawn = page.to_image(resolution=_POINTS_AN_INCH * self._scale, antialias=True, force_mediabox=True)
        self._image = drawn.original.convert("L")
        self._left, self._top, _, _ = page.bbox
        self._rules = [shape for shape in (*page.lines, *page.rects) if shape["height"] < MAX_RULE_THICKNESS]

    def shows(self, word: Box) -> bool:
        """Return whether a reader sees a word: it is not tiny or struck out, and enough of its letters leave ink."""
        if word["chars"][0]["size"] < SMALLEST_VISIBLE_POINTS or self._is_struck(word):
            return False
        has_ink = [self._has_ink(letter) for letter in word["chars"] if letter["text"].isalnum()]
        blanks = [len(list(letters)) for is_inked, letters in groupby(has_ink) if not is_inked]
        return max(blanks, default=0) < UNSEEN_LETTERS and sum(blanks) <= len(has_ink) / 2

    def _column(self, x: float) -> int:
        return round(float((x - self._left) * self._scale))

    def _row(self, y: float) -> int:
        return round(float((y - self._top) * self._scale))

    def _has_ink(self, letter: Box) -> bool:
        """Return whether a letter's shade varies from side to side, so that a rule behind it counts for nothing."""
        left = self._column(letter["x0"])
        right = self._column(letter["x1"])
        top = self._row(letter["top"])
        bottom = self._row(letter["bottom"])
        trim = (bottom - top) // 5  # the lines above and below reach in
        if right <= left:  # an accent has no width
            return True
        area = self._image.crop((left, top + trim, right, bottom - trim))
        shades = area.resize((area.width, 1), Image.Resampling.BOX).tobytes()
        return max(shades) - min(shades) >= LEAST_CONTRAST

    def _is_struck(self, word: Box) -> bool:
        """Return whether a rule crosses a word above its baseline. A rule that is painted over does not count."""
        first = word["chars"][0]
        # `bottom` and a rule's `top` are measured from the page's head, but `_baseline` and `y0` from its foot.
        baseline = first["bottom"] - (_baseline(first) - first["y0"])
        least, most = STRIKE_HEIGHT
        crossing = (
            rule
            for rule in self._rules
            if least < (baseline - rule["top"]) / first["size"] < most
            and rule["x0"] - 1 <= word["x0"] < word["x1"] <= rule["x1"] + 1
        )
        return any(self._is_drawn_across(rule, word) for rule in crossing)

    def _is_drawn_across(self, rule: Box, word: Box) -> bool:
        """Return whether a row of pixels at the rule differs from the background for the whole width of the word."""
        left = self._column(word["x0"])
        right = self._column(word["x1"])
        top = self._row(rule["top"])
        half_a_word = round(word["height"] * self._scale / 2)
        above = self._image.crop((left, top - half_a_word, right + 1, top)).tobytes()
        background = max(set(above), key=above.count)
        # A thin rule is blurred over a few rows and at its ends, so four rows are tried, without their outer pixels.
        for row in range(top - 1, top + 3):
            pixels = self._image.crop((left + 1, row, max(right - 1, left + 2), row + 1)).tobytes()
            if all(abs(pixel - background) >= LEAST_CONTRAST for pixel in pixels):
                return True
        return False


def _baseline(letter: Box) -> float:
    """Return the height at which a letter stands, from the page's foot: the last number of its transformation."""
    return float(letter["matrix"][5])


def _fragments(page: Page, words: Sequence[Box]) -> list[Fragment]:
    """Return a page's pieces of lines, in the order in which they are drawn."""
    fragments: list[Fragment] = []
    links = page.hyperlinks
    for word in _without_letter_spacing(words):
        new = Fragment([_styled(word, links)], word["x0"], word["x1"], word["top"], word["bottom"], page.page_number)
        last = fragments[-1] if fragments else None
        if last and last.is_level_with(new) and -1 < new.x0 - last.x1 < CELL_GAP * new.size:
            last.append(new)
        else:
            fragments.append(new)
    for fragment in fragments:
        _mend_small_capitals(fragment)
    return _with_bullets_set_apart(page, fragments)


def _mend_small_capitals(fragment: Fragment) -> None:
    """Turn "SOFTWARE ENGiNEER" into capitals. Beside other small letters, as in "VMware ESXi", an i is meant."""
    if any(letter.islower() for letter in fragment.text.replace("i", "")):
        return
    for at, run in enumerate(fragment.runs):
        if _SMALL_CAPITALS.fullmatch(run.text):
            fragment.runs[at] = replace(run, text=run.text.upper())


def _without_letter_spacing(words: Sequence[Box]) -> Iterator[Box]:
    """Yield the words, with "E D U C A T I O N" as one. Its words are told apart by the wider gaps."""
    for (is_letter, _), alike in groupby(words, lambda word: (len(word["text"]) == 1, round(word["bottom"]))):
        in_a_row = list(alike)
        gaps = [following["x0"] - word["x1"] for word, following in pairwise(in_a_row)]
        if not is_letter or len(in_a_row) < SPACED_LETTERS or not 0 < median(gaps) < in_a_row[0]["height"] * CELL_GAP:
            yield from in_a_row
            continue
        joined = in_a_row[0]
        for word, gap in zip(in_a_row[1:], gaps, strict=True):
            if gap > median(gaps) * WIDER_GAP:
                yield joined
                joined = word
            else:
                parts = {"text": joined["text"] + word["text"], "chars": joined["chars"] + word["chars"]}
                joined = joined | parts | {"x1": word["x1"]}
        yield joined


def _styled(word: Box, links: Sequence[Box]) -> Run:
    """Return a word's text with its size, style and link."""
    link = next((link["uri"] for link in links if centre_is_in(word, link)), "")
    first_letter = next((letter for letter in word["chars"] if letter["text"].isalnum()), word["chars"][0])
    text = word["text"]
    if not BULLET.fullmatch(text):
        text = _UNREADABLE.sub("", _with_superscripts(word, first_letter))  # such as an icon before an address
    text = unicodedata.normalize("NFC", text.translate(_PLAIN_HYPHENS))
    font = first_letter["fontname"]
    return Run(text, first_letter["size"], bool(_BOLD.search(font)), bool(_ITALIC.search(font)), link)


def _with_superscripts(word: Box, first_letter: Box) -> str:
    """Return a word's text, in which letters that stand higher than the first are raised, as in "10⁶"."""

    def is_raised(letter: Box) -> bool:
        return bool(_baseline(letter) - _baseline(first_letter) > SUPERSCRIPT_RISE * first_letter["size"])

    if not any(map(is_raised, word["chars"])):
        return str(word["text"])
    return "".join(raised(letter["text"]) if is_raised(letter) else letter["text"] for letter in word["chars"])


def _with_bullets_set_apart(page: Page, fragments: list[Fragment]) -> list[Fragment]:
    """Move each fragment's bullet from its text into its field `bullet`, and return those that have text.

    A bullet is a letter, or a small shape, as a browser draws it.
    """
    least, most = BULLET_SIZE_RANGE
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
    """Move each page's fragments below the last page's, so that a sentence goes on over a break. Return them all."""
    end = 0.0
    for fragments in filter(None, pages):
        shift = end - min(fragment.top for fragment in fragments)
        for fragment in fragments:
            fragment.top = fragment.top + shift
            fragment.bottom = fragment.bottom + shift
        end = max(fragment.bottom for fragment in fragments) + 1
    return list(chain.from_iterable(pages))
