"""A note after its one parse."""

import math
from typing import Literal

from msgspec import Struct

from corpus_server.corpus.names import DATA_SUFFIX
from corpus_server.corpus.text import fold

BlockKind = Literal["text", "item", "row", "code", "heading"]
MAX_NOTE_BYTES = 2_000_000
# For finding a note's opening paragraph. Both are set by hand.
OPENING_BLOCKS = 12
MAX_CAPTION_CHARACTERS = 60
CELL_BREAK = " | "
EVERYONE = "public"  # the role that every visitor has
ITS_INVITE = "its-invite"  # in a note's `roles`: whoever holds an invite whose home is that note, or its `invite_home`


class UnreadableError(Exception):
    """The file cannot be a note. The message tells the owner why."""


class Link(Struct, frozen=True, array_like=True, gc=False):
    target: str
    fragment: str = ""
    wiki: bool = True  # written as [[target]], and not as a Markdown or HTML address
    embed: bool = False
    label: str = ""
    block: int = -1  # the index of the block that it stands in, or -1 in the front matter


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
        if self.kind == "code":
            return self.text
        return self.text.replace("\n", " ")


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """A run of blocks under one heading, which are either all quoted or all not."""

    heading: str
    start: int  # in the note's blocks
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
    hidden_by: str = ""  # the mark, such as "draft" or "private"
    roles: tuple[str, ...] | None = None
    publish: bool | None = None
    published: bool = False  # it says `published: true`, which opens it to nobody
    links: tuple[Link, ...] = ()
    warnings: tuple[str, ...] = ()
    hidden_because: str = ""  # the reason, if it is hidden by something other than its front matter
    cascades: tuple[tuple[str, str], ...] = ()  # hiding marks that it hands down to its folder, each with a glob
    unlisted: bool = False
    opens: float = 0.0  # the timestamp from which it is shown
    closes: float = math.inf  # the timestamp at which it expires
    dated: float = 0.0  # its date as a timestamp
    copied_from: str = ""  # the path of the note whose words these are
    invite_home: str = ""  # the path of the page whose invites alone may read it
    addresses: tuple[str, ...] = ()  # what links on its own site call it: paths, or else their last parts
    home: bool = False
    venue: str = ""  # of a publication
    paper: str = ""  # the address of a publication
    imported: str = ""  # the fingerprint of what it was made from
    accent: str = ""  # six hexadecimal digits
    wide: bool = False
    menu_place: int = 0  # in its own site's menu, from 1
    portrait: str = ""  # the owner's photo
    # The next five are of a CV that is in the layout of `cv_data.writing`.
    structured: bool = False
    person: str = ""  # whom it is about
    place: str = ""
    elsewhere: tuple[str, ...] = ()  # that person's addresses
    doubt: str = ""  # why it may not be the owner's
    confirms: bool = False  # it is the table of the CV's entries that the owner has confirmed
    verdict: str = ""  # the owner's, on the requirement that is its title
    laid_out: bool = False  # its text begins with the entries of its front matter, in the layout of `cv_data.writing`

    @property
    def says_it_is_published(self) -> bool:
        return bool(self.published or self.publish or self.roles)

    def is_by(self, owner: str) -> bool:
        """Return whether the note is in the owner's own words.

        Some themes call a site's only author "admin" or "default".
        """
        if self.author:
            return fold(self.author) in (fold(owner), "me", "admin", "default")
        return not self.source


class Part(Struct, frozen=True, array_like=True, gc=False):
    """A private callout or section."""

    start: int  # in the lines below the front matter
    end: int
    readers: tuple[str, ...] = ()  # the roles that it is open to
    section: bool = False
    line: int = 0  # in the file
    last_line: int = 0
    doubt: str = ""  # why it may not end where its writer meant it to

    @property
    def warning(self) -> str:
        return f"The private part that begins on line {self.line} ends on line {self.last_line}. {self.doubt}"

    @property
    def who_reads(self) -> str:
        whole = "This section and those under it: only" if self.section else "Only"
        others = f" and {', '.join(self.readers)}" if self.readers else ""
        return f"{whole} you" + others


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
    tokens: bytes  # the parse, packed by `parsing.tokens`
    # Only the owner's Note has these two.
    parts: tuple[Part, ...] = ()
    views: tuple[tuple[str, "Note"], ...] = ()  # by role; a role with nothing left to read has no view
    suffix: str = ".md"
    link_keys: str = ""  # see `name_keys`

    def view_for(self, role: str) -> "Note | None":
        views = dict(self.views)
        if self.parts:
            return views.get(role) or views.get(EVERYONE)
        return self

    @property
    def file(self) -> str:
        return self.path + self.suffix

    @property
    def is_data(self) -> bool:
        """Whether it was made from a data file, such as YAML."""
        return bool(DATA_SUFFIX.search(self.suffix))

    @property
    def tells_whose_it_is(self) -> bool:
        """Whether it is a CV whose data may name another person, as a theme's demo does."""
        return self.is_data or (self.meta.laid_out and bool(self.meta.person))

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
        unquoted = [block.prose for block in self.blocks[:OPENING_BLOCKS] if block.kind == "text" and not block.quoted]
        full = (text for text in unquoted if len(text) > MAX_CAPTION_CHARACTERS or text.endswith((".", "。", "!", "?")))
        any_kind = (block.prose for block in self.blocks if block.kind != "heading")
        return next(full, "") or next(iter(unquoted), "") or next(any_kind, "")

    def has(self, line: str) -> bool:
        return any(line in block.prose for block in self.blocks)

    def blocks_of(self, passage: Passage) -> tuple[Block, ...]:
        return self.blocks[passage.start : passage.end]

    def text_of(self, passage: Passage) -> str:
        return "\n".join(block.prose for block in self.blocks_of(passage))
