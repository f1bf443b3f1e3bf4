"""A note after its one parse."""

from typing import Literal

from msgspec import Struct

BlockKind = Literal["text", "item", "row", "code", "heading"]
CELL_BREAK = " | "


class UnreadableError(Exception):
    """The file cannot be a note. The message tells the owner why."""


class Link(Struct, frozen=True, array_like=True, gc=False):
    target: str
    fragment: str = ""
    wiki: bool = True
    embed: bool = False
    label: str = ""
    block: int = -1  # -1 in the front matter


class Block(Struct, frozen=True, array_like=True, gc=False):
    """A paragraph, list item, table row, code block or heading, as a reader sees its words, less any struck out."""

    kind: BlockKind
    text: str
    line: int
    anchor: str
    quoted: bool = False
    level: int = 0  # of a heading
    depth: int = 0  # how many list items it is in
    header: bool = False  # the row that names a table's columns
    columns: str = ""  # that row's text, on each of the others

    @property
    def prose(self) -> str:
        return self.text if self.kind == "code" else self.text.replace("\n", " ")


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """A run of blocks under one heading and in one voice."""

    heading: str
    start: int
    end: int


class FrontMatter(Struct, frozen=True, omit_defaults=True, gc=False):
    """The only keys that are kept. All others are dropped as the file is read."""

    title: str = ""
    description: str = ""
    date: str = ""  # ISO, to the year, month or day
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    author: str = ""
    source: str = ""
    permalink: str = ""
    image: str = ""
    downloads: tuple[str, ...] = ()
    verbatim: bool = False
    noindex: bool = False
    hidden_by: str = ""  # "draft" or "private"
    roles: tuple[str, ...] | None = None
    publish: bool | None = None
    links: tuple[Link, ...] = ()
    warnings: tuple[str, ...] = ()


class Note(Struct, frozen=True, array_like=True, gc=False):
    path: str
    digest: str  # of the path and the content
    title: str
    meta: FrontMatter
    tags: tuple[str, ...]
    blocks: tuple[Block, ...]
    passages: tuple[Passage, ...]
    links: tuple[Link, ...]
    anchors: tuple[str, ...]  # ids of the blocks that the owner named with ^
    tokens: bytes

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def headings(self) -> list[Block]:
        return [block for block in self.blocks if block.kind == "heading" and block.text]

    @property
    def first_line(self) -> str:
        """The opening paragraph, passing over an epigraph or a short caption above it."""
        own = [block.prose for block in self.blocks[:12] if block.kind == "text" and not block.quoted]
        full = (text for text in own if len(text) > 60 or text.endswith((".", "。", "!", "?")))
        rest = (block.prose for block in self.blocks if block.kind != "heading")
        return next(full, "") or next(iter(own), "") or next(rest, "")

    def blocks_of(self, passage: Passage) -> tuple[Block, ...]:
        return self.blocks[passage.start : passage.end]

    def text_of(self, passage: Passage) -> str:
        return "\n".join(block.prose for block in self.blocks_of(passage))
