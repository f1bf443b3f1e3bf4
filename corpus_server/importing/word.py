"""A Word document's paragraphs, as they read with every change accepted."""

import io
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import docx
from docx.oxml.ns import qn
from msgspec.structs import replace

from corpus_server.importing.document import (
    BULLET,
    SMALLEST_VISIBLE_POINTS,
    Contents,
    Document,
    Paragraph,
    RefusedFileError,
    Run,
    hidden_words,
    is_too_faint,
    raised,
)

Element = Any  # lxml's
LINES_OF_A_LABEL = 2  # a table's cell with more paragraphs is no label or date; set by hand
COLUMN_POINTS = 100  # a made-up width for a table's columns, of which only the order matters
DEFAULT_HALF_POINTS = 20  # the size of text that has none set, in Word's unit
MAX_STYLE_DEPTH = 20
_OLD_FORMAT = b"\xd0\xcf\x11\xe0"  # also the wrapper of an encrypted document
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # a second copy of a text box
_DELETED = (qn("w:del"), qn("w:moveFrom"))
_ROW_PROPERTIES = (qn("w:trPr"), qn("w:tblPrEx"))
_SIGNS = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}


def read(content: bytes) -> Contents:
    """Return a Word file's first header and its body as one document."""
    if content.startswith(_OLD_FORMAT):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise RefusedFileError("it is encrypted. Save a copy that needs no password")
        raise RefusedFileError("it is in Word's old format. Save it as .docx")
    document = docx.Document(io.BytesIO(content))
    reader = _DocumentReader(document)
    paragraphs: list[Paragraph] = []
    for section in document.sections[:1]:  # a CV often has its name and address in the header
        header = section.first_page_header if section.different_first_page_header_footer else section.header
        if not header.is_linked_to_previous:
            paragraphs += reader.blocks(header.part.element, header.part)
    paragraphs += reader.blocks(document.element.body, document.part)
    if not paragraphs:
        raise RefusedFileError("it has no text. If it is a scan, use the original, or run text recognition (OCR) on it")
    return Contents([Document(paragraphs)], hidden_words(reader.hidden_word_count))


class _DocumentReader:
    def __init__(self, document: Any) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in document.styles.element.findall(qn("w:style"))}
        self._defaults = document.styles.element.findall(f"{qn('w:docDefaults')}/*")
        self._normal = next((name for name, style in self._styles.items() if _value(style, "w:name") == "Normal"), "")
        self.hidden_word_count = 0

    def blocks(self, parent: Element, part: Any) -> Iterator[Paragraph]:
        """Yield the paragraphs under an XML element, those of its tables and text boxes included."""
        for child in parent:
            if child.tag == qn("w:p"):
                yield from self._paragraph(child, part)
                for box in child.iter(qn("w:txbxContent")):
                    if _nearest(box, qn("w:p"), _FALLBACK, *_DELETED) is child:
                        yield from self.blocks(box, part)
            elif child.tag == qn("w:tbl"):
                rows = (row for row in child.iter(qn("w:tr")) if _nearest(row, qn("w:tbl")) is child)
                kept = (row for row in rows if row.find(f"{qn('w:trPr')}/{qn('w:del')}") is None)
                table = [
                    [list(self.blocks(cell, part)) for cell in row if cell.tag not in _ROW_PROPERTIES] for row in kept
                ]
                for named_row in _with_column_names(table):
                    yield from _row(named_row)
            elif child.tag not in _DELETED:
                yield from self.blocks(child, part)

    def _paragraph(self, paragraph: Element, part: Any) -> Iterator[Paragraph]:
        """Yield a paragraph's lines. A tab or four spaces begin a new cell, and outside a list a break a new line."""
        styles = self._based_on(_value(paragraph, "w:pPr/w:pStyle") or self._normal)
        names = " ".join(_value(style, "w:name") or "" for style in styles).lower()
        heading = re.match(r"title\b|heading (\d)", names)
        is_item = _inherited([paragraph, *styles], "w:pPr/w:numPr/w:numId") not in (None, "0")
        level = 0
        depth = 0
        if heading:
            # Word's "Title" is our level 1, and its "Heading 1" our level 2. Markdown has six levels.
            level = min(int(heading[1] or 0) + 1, 6)
        elif is_item:
            depth = int(_inherited([paragraph, *styles], "w:pPr/w:numPr/w:ilvl") or 0) + 1
        lines = [Paragraph([[]], level, depth, quoted="quote" in names)]
        for run in self._runs(paragraph, styles, part):
            for text in re.split(r"(\n|\t| {4,})", run.text):
                if text == "\n" and not depth:
                    lines.append(Paragraph([[]], quoted=lines[0].quoted))
                elif text == "\t" or text.startswith("    "):
                    lines[-1].cells.append([])
                else:
                    lines[-1].cells[-1].append(Run(text.replace("\n", " "), run.size, run.bold, run.italic, run.link))
        is_page_number = any("PAGE" in (field.text or "").split() for field in paragraph.iter(qn("w:instrText")))
        yield from (_with_typed_bullet(line) for line in lines if line.text and not is_page_number)

    def _runs(self, paragraph: Element, styles: list[Element], part: Any) -> Iterator[Run]:
        """Yield the runs of a paragraph that a reader sees, and count the words of the others as hidden."""
        for run in paragraph.iter(qn("w:r")):
            if _nearest(run, qn("w:p")) is not paragraph:
                continue
            texts = (qn("w:t"), qn("w:delText"))
            text = "".join((child.text or "") if child.tag in texts else _SIGNS.get(child.tag, "") for child in run)
            chain = [run, *self._based_on(_value(run, "w:rPr/w:rStyle")), *styles, *self._defaults]
            size = float(_inherited(chain, "w:rPr/w:sz") or DEFAULT_HALF_POINTS) / 2
            if size < SMALLEST_VISIBLE_POINTS or _is_unseen(run, chain):
                self.hidden_word_count += len(text.split())
                continue
            if _inherited(chain, "w:rPr/w:vertAlign") == "superscript":
                text = raised(text)
            link = _nearest(run, qn("w:hyperlink"))
            target = part.rels.get(link.get(qn("r:id"))) if link is not None else None
            address = target.target_ref if target else ""
            yield Run(text, size, _is_on(chain, "w:b"), _is_on(chain, "w:i"), address)

    def _based_on(self, name: str | None) -> list[Element]:
        """Return a style, then the style that it is based on, and so on."""
        chain: list[Element] = []
        while name in self._styles and len(chain) < MAX_STYLE_DEPTH:
            chain.append(self._styles[name])
            name = _value(chain[-1], "w:basedOn")
        return chain


def _is_unseen(run: Element, chain: list[Element]) -> bool:
    """Return whether a run is deleted, hidden, struck out, or too faint against its highlight or shading.

    `chain` is the run and then its styles, in the order in which they are asked for a property.
    """
    if _nearest(run, *_DELETED) is not None or any(_is_on(chain, key) for key in ("w:vanish", "w:strike", "w:dstrike")):
        return True
    colour = _inherited(chain, "w:rPr/w:color") or "auto"
    highlight = _inherited(chain, "w:rPr/w:highlight")
    if highlight not in (None, "none"):
        ink = "black" if colour == "auto" else f"#{colour}"
        return is_too_faint(ink, str(highlight))
    shadings = (element.find(f"*/{qn('w:shd')}") for element in (*chain, *run.iterancestors(qn("w:p"), qn("w:tc"))))
    fills = (shading.get(qn("w:fill"), "auto") for shading in shadings if shading is not None)
    paper = "FFFFFF" if _nearest(run, qn("w:txbxContent")) is None else "auto"  # a box has a fill of its own
    return is_too_faint(f"#{colour}", f"#{next((fill for fill in fills if fill != 'auto'), paper)}")


def _with_column_names(table: list[list[list[Paragraph]]]) -> list[list[list[Paragraph]]]:
    """Return a table. In a plain grid with some empty cells, each value is given its column's name: "Level: B2".

    Empty cells are dropped later, after which a value's position would no longer say which column it is in.
    """
    cells = []
    for row in table:
        cells += row
    is_grid = len(set(map(len, table))) == 1 and len(table[0]) > 2 and max(map(len, cells)) == 1
    if is_grid and all(table[0][1:]) and not all(cells[1:]):
        for row in table[1:]:
            for (name,), cell in zip(table[0][1:], row[1:], strict=True):
                for paragraph in cell:
                    paragraph.cells[0].insert(0, Run(f"{name.text}: ", paragraph.runs[0].size))
    return table


def _row(cells: list[list[Paragraph]]) -> Iterator[Paragraph]:
    """Yield a table row's paragraphs.

    Its cells are read across, a line at a time, so that dates or a label stay beside their text. If two cells are long,
    or one opens with a section's heading, they are columns, and are read one after the other.
    """
    placed = []
    for column, cell in enumerate(cells):
        if cell:
            placed.append([replace(paragraph, left=column * COLUMN_POINTS) for paragraph in cell])
    long_cells = [cell for cell in placed if len(cell) > LINES_OF_A_LABEL]
    if len(long_cells) > 1 or any(cell[0].heading == 2 for cell in placed):
        for cell in placed:
            yield from cell
        return
    for across in zip_longest(*placed):
        beside = [paragraph for paragraph in across if paragraph and not paragraph.depth]
        if beside:
            line = Paragraph([], max(paragraph.heading for paragraph in beside), left=beside[0].left)
            for paragraph in beside:
                line.cells += paragraph.cells
            yield line
        yield from (paragraph for paragraph in across if paragraph and paragraph.depth)


def _with_typed_bullet(line: Paragraph) -> Paragraph:
    """Return a line, made into a list item if it opens with a bullet that was typed as a character."""
    cell = next(cell for cell in line.cells if any(run.text.strip() for run in cell))
    at, first = next((at, run) for at, run in enumerate(cell) if run.text.strip())
    mark, _, rest = first.text.lstrip().partition(" ")
    if BULLET.fullmatch(mark) and line.text.startswith(f"{mark} "):
        cell[at] = Run(rest, first.size, first.bold, first.italic, first.link)
        line.depth = line.depth or 1
    return line


def _nearest(element: Element, *tags: str) -> Element:
    return next(element.iterancestors(*tags), None)


def _value(element: Element, path: str) -> str | None:
    """Return the `w:val` at a path below an element: "true" for a bare tag such as `<w:b/>`, and None for no tag."""
    found = element.find("/".join(map(qn, path.split("/"))))
    if found is None:
        return None
    return str(found.get(qn("w:val"), "true"))


def _inherited(chain: list[Element], path: str) -> str | None:
    """Return a property from the first of these elements that sets it."""
    for element in chain:
        value = _value(element, path)
        if value is not None:
            return value
    return None


def _is_on(chain: list[Element], key: str) -> bool:
    return _inherited(chain, f"w:rPr/{key}") in ("true", "1", "on")
