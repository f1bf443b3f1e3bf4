"""The lists of a profile: skills, projects and publications."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from corpus_server.corpus.note import Block, Note
from corpus_server.profile.lines import BELOW_HEADINGS, MAX_BLOCKS, MAX_HEADING_CHARACTERS
from corpus_server.profile.vocabulary import WORDS, section_of, words_of

ListKind = Literal["skills", "projects", "publications"]
_KINDS: tuple[ListKind, ...] = ("skills", "projects", "publications")
MAX_HEADING_WORDS = 4


class Listed(Struct, frozen=True):
    """One line of such a list."""

    kind: ListKind
    text: str
    path: str
    block: int
    is_nested: bool  # it tells more of the line above it


def listed_in(note: Note) -> Iterator[Listed]:
    """Yield each line that stands under a heading of skills, projects or publications."""
    kind = _kind_named(note.title)
    level = 0  # of the line that named the present section
    has_headings = False  # the projects have a heading each, so other lines are nested under those
    for index, block in enumerate(note.blocks[:MAX_BLOCKS]):
        opens_list = index + 1 < len(note.blocks) and note.blocks[index + 1].kind == "item"
        if _may_name_a_section(block, opens_list=opens_list) and (
            _kind_named(block.text) or _ends_section(block, level)
        ):
            kind = _kind_named(block.text)
            level = block.level or BELOW_HEADINGS
            has_headings = False
        elif kind and not block.quoted and not block.header and block.kind != "code":
            is_nested = not block.level and (has_headings or block.depth > 1)
            has_headings = has_headings or bool(block.level and kind == "projects")
            if block.kind != "heading" or kind == "projects":
                yield Listed(kind, block.prose, note.path, index, is_nested)


def _may_name_a_section(block: Block, *, opens_list: bool) -> bool:
    is_label = block.kind == "text" and len(block.text) < MAX_HEADING_CHARACTERS and not block.text.endswith((".", ":"))
    return bool(block.level) or (is_label and (opens_list or bool(section_of(block.text))))


def _ends_section(block: Block, level: int) -> bool:
    return (block.level or BELOW_HEADINGS) <= level


def _kind_named(heading: str) -> ListKind | None:
    """Return the kind of list that a heading opens. "Skills to learn" opens none."""
    words = words_of(heading)
    if len(words) > MAX_HEADING_WORDS or not WORDS["not_held"].isdisjoint(words):
        return None
    return next((kind for kind in _KINDS if not WORDS[f"{kind}_headings"].isdisjoint(words)), None)
