"""What the confined reader hands back, and its limits."""

import re
from itertools import chain
from urllib.parse import quote

from msgspec import Struct
from tinycss2.color3 import RGBA, parse_color

from corpus_server.corpus.cv_data.record import Record
from corpus_server.corpus.text import counted

MAX_FILE_BYTES = 20_000_000
MAX_SECONDS = 60
MAX_MEMORY_BYTES = 1_500_000_000
MAX_PAGES = 100
MAX_POSTS = 5000
SMALLEST_VISIBLE_POINTS = 3
LEAST_DIFFERENCE = 0.16  # of 1, between text and its background, in one of red, green and blue; set by hand
ISO_DATE_CHARACTERS = len("2024-03-01")
IMPORTABLE = (".pdf", ".docx", ".html", ".htm", ".rss", ".atom")
BULLET = re.compile(r"[•◦▪▫■●○‣⁃∙·►▸➢➤✓✔❖◆*–—\ue000-\uf8ff-]|\(cid:\d+\)")  # symbol fonts use private codes
YEAR = re.compile(r"\b(?:19|20)\d\d\b")
# What must be escaped for imported text to stay text in a note.
_MARKUP = re.compile(
    r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|%(?=%)|(?<=%)%|=(?==)|\$(?!\d)|\{(?=[{%:])|(?<![^\s(])[#^]"
)
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
# The start of a line that Markdown would take for a list, a quotation or a heading's underline.
_OPENS_A_BLOCK = re.compile(r"^(\s*)(?:(\d+)(?=[.)] )|(?=[>=]|[+-][ -]))")


class RefusedFileError(Exception):
    """The message names the cause, for the owner."""


class Run(Struct, frozen=True):
    """A stretch of text in one style."""

    text: str
    size: float = 0  # in points
    bold: bool = False
    italic: bool = False
    link: str = ""


class Paragraph(Struct):
    """A paragraph, a heading or a list item.

    Most have one cell. A line whose parts stand apart, as a job's title and its dates do, has a cell for each.
    """

    cells: list[list[Run]]
    heading: int = 0  # its level, where the file says so
    depth: int = 0  # of a list item, from 1
    quoted: bool = False  # someone else's words
    left: float | None = None  # where its first cell starts, in points

    @property
    def runs(self) -> list[Run]:
        return [run for run in chain.from_iterable(self.cells) if run.text.strip()]

    @property
    def text(self) -> str:
        return " ".join(" ".join("".join(run.text for run in cell) for cell in self.cells).split())


class Document(Struct, frozen=True):
    """One imported document or post.

    A PDF or a Word file gives `paragraphs`, whose structure is still to be told from their look. The rest give
    `markdown`.
    """

    paragraphs: list[Paragraph] = []
    markdown: str = ""
    title: str = ""
    date: str = ""
    author: str = ""  # where a feed has several
    address: str = ""  # where a post was published
    post_id: str = ""
    record: Record | None = None  # of a CV that was kept as data


class Contents(Struct, frozen=True):
    documents: list[Document] = []
    left_out: str = ""  # tells the owner what was not imported, such as "3 hidden or deleted words"
    refusal: str = ""  # why the whole file was refused, if it was


def escaped(text: str) -> str:
    """Return text escaped so that it is no tag, link, comment, formula or template."""
    return _OPENS_A_BLOCK.sub(lambda start: f"{start[0]}\\", _MARKUP.sub(r"\\\g<0>", text))


def raised(text: str) -> str:
    """Return text in superscript, so that an exponent or a footnote's mark does not join the number before it."""
    return text.translate(_SUPERSCRIPTS)


def is_too_faint(colour: str, behind: str) -> bool:
    """Return whether text cannot be seen against its background. Both colours are as CSS writes them."""
    ink = parse_color(colour)
    paper = parse_color(behind)
    if not isinstance(ink, RGBA) or not isinstance(paper, RGBA) or paper.alpha < 1:
        return False
    return all(
        abs(of_ink - of_paper) * ink.alpha < LEAST_DIFFERENCE
        for of_ink, of_paper in zip(ink[:3], paper[:3], strict=True)
    )


def hidden_words(count: int) -> str:
    if not count:
        return ""
    return counted(count, "hidden or deleted word")


def linked(markdown: str, address: str) -> str:
    """Return Markdown as a link, if the address is of the web or of a mailbox."""
    if not markdown.strip() or not address.lower().startswith(("http://", "https://", "mailto:")):
        return markdown
    return around(markdown, "[", f"]({quote(address, safe='/:#?&=%@~+,;')})")


def around(markdown: str, opening: str, closing: str) -> str:
    """Return text with markup around its words, and any outer spaces outside the markup: " a " gives " **a** "."""
    return re.sub(r"(?s)\S(?:.*\S)?", lambda words: opening + " ".join(words[0].split()) + closing, markdown)
