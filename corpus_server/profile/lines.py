"""A CV's blocks as lines, each with the section that it stands in."""

from collections.abc import Iterator

from msgspec import Struct

from corpus_server.corpus.note import CELL_BREAK, Block, Note
from corpus_server.index.languages import detect
from corpus_server.profile.captions import Caption, captions_in
from corpus_server.profile.vocabulary import Section, degree_level, has, is_job_title, section_of

MAX_BLOCKS = 1000
MAX_HEADING_CHARACTERS = 50
SECTION_LEVEL = 2
BELOW_HEADINGS = 7  # the rank of plain text, which comes after the six levels of headings
ABOVE_HEADINGS = 1  # the rank of a section whose name is no heading, so that no lesser heading ends it


class CvLine(Struct):
    block: int
    rank: int  # a heading's level, or else BELOW_HEADINGS plus the line's depth in a list
    section: Section | None
    captions: list[Caption]  # none in prose, or in the name of a section
    is_row: bool = False  # of a table, so it has all the parts of its entry
    names_section: bool = False

    @property
    def first(self) -> Caption:
        """The line's first caption, or an empty one."""
        return self.captions[0] if self.captions else Caption()

    @property
    def is_dated(self) -> bool:
        return any(caption.period for caption in self.captions)

    @property
    def is_heading(self) -> bool:
        return self.rank < BELOW_HEADINGS

    @property
    def is_item(self) -> bool:
        return self.rank > BELOW_HEADINGS


def lines_of(note: Note, *, is_cv: bool) -> Iterator[CvLine]:
    """Yield a note's lines, without quotations and code. In a CV with no heading for jobs, jobs begin at the top."""
    blocks = note.blocks[:MAX_BLOCKS]
    language = detect(" ".join(block.text for block in blocks).split())
    # Where a CV says which part is its jobs, "Pro bono" and "Outside work" are not.
    has_job_section = any(section_named(block, block.text) == "job" for block in blocks)
    default_section = section_of(note.title)
    if not default_section and is_cv and not has_job_section:
        default_section = "job"
    section_rank = 0  # of the line that named the present section, or 0 if none did
    named_section = default_section
    for index, block in enumerate(blocks):
        if block.quoted or block.header or block.kind == "code":
            continue
        for text in _texts(block):
            named = section_named(block, text)
            is_within = named == "other" and 0 < section_rank < (block.level or BELOW_HEADINGS) and not text.isupper()
            if (
                is_within
                and named_section in ("job", "education")
                and not block.level
                and section_rank > ABOVE_HEADINGS
            ):
                continue  # a label under one job, such as "Projects:"
            if named:
                section_rank = block.level or ABOVE_HEADINGS
                named_section = named
            elif 0 < block.level <= section_rank:
                section_rank = 0
                named_section = default_section
            section = named_section
            if (section or is_cv) and degree_level(text) and has("schools", text) and not is_job_title(text):
                section = "education"
            captions = captions_in(text, language) if section in ("job", "education") and not named else []
            rank = block.level or BELOW_HEADINGS + block.depth
            yield CvLine(index, rank, section, captions, is_row=block.kind == "row", names_section=bool(named))


def section_named(block: Block, text: str) -> Section | None:
    """Return the section that a line names, or None.

    A list item in capitals may name one too, since a PDF's icon before a heading is read as a bullet.
    """
    could_be = block.kind in ("heading", "text") or (block.kind == "item" and text.isupper())
    if not could_be or len(text) >= MAX_HEADING_CHARACTERS:
        return None
    return section_of(text.partition(" - ")[0], is_heading=block.level == SECTION_LEVEL)


def _texts(block: Block) -> list[str]:
    """Return a block's lines. A table's row is one line."""
    if block.kind != "row":
        return block.text.split("\n")
    # "From" and "To" may be columns of their own.
    row = ""
    for cell, column in zip(block.text.split(CELL_BREAK), block.columns.split(CELL_BREAK), strict=False):
        is_end = column.strip().lower() in ("to", "until", "end", "ended")
        row += f" – {cell}" if is_end else CELL_BREAK + cell
    return [row]
