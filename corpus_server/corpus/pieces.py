"""A passage cut into what can answer a question by itself: sentences, list items, table rows and code blocks."""

from collections.abc import Iterator

from msgspec import Struct

from corpus_server.corpus.note import CELL_BREAK, Block, Note
from corpus_server.corpus.parsing.lead_ins import MAX_LABEL_CHARACTERS, lead_ins
from corpus_server.corpus.text import sentences

FRAGMENT_CHARACTERS = 25  # a shorter sentence, such as "No." or a bold label, is kept with its neighbour


class Piece(Struct, frozen=True, gc=False):
    passage: int
    line: int  # which of the passage's blocks
    start: int  # in that block's prose
    end: int
    words: str  # in a row, each cell stands beside its column's name
    labels: str  # the title, headings and lead-ins above it

    @property
    def wording(self) -> str:
        """Its words with their labels, to be read alone."""
        return f"{self.labels} {self.words}"


def pieces_of(note: Note, index: int, language: str) -> list[Piece]:
    """Return the pieces of one passage, each labelled with its note's title and the headings above it."""
    passage = note.passages[index]
    has_more_than_headers = not all(block.header for block in note.blocks_of(passage))
    found = []
    for line, (block, above) in enumerate(zip(note.blocks_of(passage), lead_ins(note, passage), strict=True)):
        if block.header and has_more_than_headers:
            continue
        labels = filter(None, [note.title, *passage.heading.split(" › "), *filter(is_label, above)])
        labels_text = " ".join(label if label.endswith((":", "?", ".")) else f"{label}." for label in labels)
        for start, end in _spans(block, language):
            words = block.prose[start:end].strip()
            found.append(Piece(index, line, start, end, beside_columns(words, block.columns), labels_text))
    return found


def is_label(lead_in: str) -> bool:
    """Return whether a lead-in names its list. A paragraph that merely ends above one would mislead the models."""
    return lead_in.endswith((":", "：")) or len(lead_in) <= MAX_LABEL_CHARACTERS


def beside_columns(row: str, columns: str) -> str:
    """Return "Year: 2020, Role: Lead" for the row "2020 | Lead" under the columns "Year | Role"."""
    names = columns.split(CELL_BREAK)
    cells = row.split(CELL_BREAK)
    if not columns or len(names) != len(cells):
        return row
    return ", ".join(f"{name}: {cell}" if name.strip() else cell for name, cell in zip(names, cells, strict=True))


def _spans(block: Block, language: str) -> Iterator[tuple[int, int]]:
    """Yield where each of a block's pieces starts and ends. Code and a table's row are never cut."""
    text = block.prose
    start = end = 0
    units = [text] if block.kind in ("code", "row") else sentences(text, language)
    for sentence in units:
        end += len(sentence)
        if end - start >= FRAGMENT_CHARACTERS and len(text) - end >= FRAGMENT_CHARACTERS:
            yield start, end
            start = end
    yield start, len(text)
