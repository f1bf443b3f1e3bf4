"""The lines that introduce a list, without which an item can read as the opposite of what was meant."""

from collections.abc import Iterator

from corpus_server.corpus.note import Block, Note, Passage
from corpus_server.corpus.text import sentences, shorten

MAX_LABEL_CHARACTERS = 60
MAX_LEAD_IN_CHARACTERS = 200


def lead_ins(note: Note, passage: Passage) -> Iterator[tuple[str, ...]]:
    """Yield for each block of a passage its lead-ins, such as "Things I never use:", outermost first.

    A block's list may have begun in an earlier passage.
    """
    start = passage.start
    while start and _depth(note.blocks[start]):
        start -= 1
    above: list[Block] = []
    for index in range(start, passage.end):
        block = note.blocks[index]
        above = [outer for outer in above if _depth(outer) < _depth(block)]
        if index >= passage.start:
            yield tuple(filter(None, map(_lead_in, above)))
        above.append(block)


def _depth(block: Block) -> int:
    """Return how deep a block lies. A table's row counts as one deeper, so that the line above leads into it."""
    return block.depth + 1 if block.kind == "row" else block.depth


def _lead_in(block: Block) -> str:
    """Return a block as a lead-in, or nothing.

    A long paragraph, or a block that ends in a colon, gives its last sentence. Any other short block is given whole.
    """
    if block.kind not in ("text", "item"):
        return ""
    if block.prose.endswith((":", "：")) or (block.kind == "text" and len(block.prose) > MAX_LABEL_CHARACTERS):
        return shorten(sentences(block.prose)[-1], MAX_LEAD_IN_CHARACTERS)
    if len(block.prose) <= MAX_LABEL_CHARACTERS:
        return block.prose
    return ""
