"""Whose words a block quotation holds, as far as the lines around it say."""

import re

from corpus_server.corpus.note import Note, Passage

UNNAMED = "an unnamed source"
MAX_NAME_CHARACTERS = 100
# The "— Name" at the end of a quotation.
_SIGNED = re.compile(rf"(?:^|\n|(?<=[.!?”\"]) )(?:[—–~]|--?) ?([A-ZÀ-Þ][^\n]{{1,{MAX_NAME_CHARACTERS}}})$")
# The opening of a quotation that holds the writer's own words, such as "TL;DR:".
_OWN_SUMMARY = re.compile(r"(?i)\W*(?:abstract|summary|tl;?dr|update|edit)\b(?:\W*$|[:.(])")


def quoted_from(note: Note, passage: Passage) -> str:
    """Return the name under a quotation, or UNNAMED.

    Return nothing for an abstract or an update that is set as a quotation, since those are the writer's own words.
    """
    blocks = note.blocks_of(passage)
    for block in (blocks[-1], *note.blocks[passage.end : passage.end + 1]):
        signed = _SIGNED.search(block.text)
        # The name may end the quotation's last block, or be the whole of the block after it.
        if signed and (block is blocks[-1] or signed.start() == 0):
            return signed[1].strip(" .")
    above = note.blocks[max(passage.start - 1, 0)]
    if _OWN_SUMMARY.match(blocks[0].text) or _OWN_SUMMARY.fullmatch(above.text):
        return ""
    return UNNAMED
