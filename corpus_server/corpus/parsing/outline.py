"""Reads a parse into blocks, links and tags, and gives each block the id that citations open."""

import html
import re
import zlib
from collections.abc import Iterable, Iterator

import nh3
from markdown_it.token import Token
from msgspec.structs import replace

from corpus_server.corpus.note import CELL_BREAK, Block, BlockKind, Link
from corpus_server.corpus.page_blocks import is_page_block
from corpus_server.corpus.parsing.addresses import html_links, is_external, read_address
from corpus_server.corpus.parsing.struck import Strikes, as_shown, as_standing
from corpus_server.corpus.syntax.wikilinks import WIKILINK, own_words, read_wikilink
from corpus_server.corpus.text import sentences, slug

MAX_BLOCK_CHARACTERS = 1500
# Queries and drawings are not words that a reader sees, and they can name hidden notes.
_NOT_WORDS = {"dataview", "dataviewjs", "query", "base", "tikz"}
_UNSEEN_HTML = re.compile(r"<(/?)(?:script|style)\b", re.I)
# The place before an HTML tag that begins a new line.
_HTML_BREAK = re.compile(r"(?=<(?:br|p|div|li|tr|td|th|h\d|summary|figcaption|dt|dd)\b)", re.I)
_END_OF_A_TERM = re.compile(r"(?<!:)(?=</dt>)", re.I)
SPLIT_CHARACTERS = 20_000  # the sentence splitter slows down on longer texts
_LINE_BREAK = "\0"  # stands for a hard line break in a block's text; no note has this character


def link_of(token: Token) -> Link | None:
    """Return the link into the vault that an inline token makes."""
    if token.type == "wikilink":
        match = WIKILINK.match(token.content)
        if match:
            return read_wikilink(match)
    if token.type in ("link_open", "image"):
        address = str(token.attrs.get("href") or token.attrs.get("src") or "")
        if not is_external(address):
            return read_address(address, embed=token.type == "image")
    return None


class Outline:
    def __init__(self, tokens: list[Token], lines_above: int) -> None:
        self.blocks: list[Block] = []
        self.links: list[Link] = []
        self.tags: list[str] = []
        self._ids = {str(token.attrs["id"]) for token in tokens if "id" in token.attrs}
        self.named_anchors = tuple(sorted(self._ids))
        self._repeats: dict[str, int] = {}
        self._open: list[Token] = []  # the opening tokens around the one being read, outermost first
        self._cells: list[str] = []
        self._columns = ""
        self._term = ""  # of a definition list
        self._line = 0
        self._strikes = Strikes()
        for token in tokens:
            if token.map:
                self._line = lines_above + token.map[0] + 1
            self._read(token)

    def _read(self, token: Token) -> None:
        """Take in one block-level token."""
        if token.nesting == 1:
            self._open.append(token)
        elif token.nesting == -1:
            opening = self._open.pop()
            if token.type == "tr_close":
                self._add_block("row", CELL_BREAK.join(self._cells), opening)
                # The first row names the columns. If it is empty, a space keeps the second from being taken for it.
                self._columns = self._columns or as_standing(CELL_BREAK.join(self._cells)) or " "
                self._cells = []
            elif token.type == "table_close":
                self._columns = ""
        elif token.type == "inline":
            self._read_inline(token)
        elif token.type == "html_block":
            self._add_links(html_links(token.content))
            source = _END_OF_A_TERM.sub(":", self._strikes.html(token.content))
            words = html.unescape(nh3.clean(_HTML_BREAK.sub(" ", source), tags=set()))
            self._add_block("text", " ".join(words.split()), token, quoted="<blockquote" in token.content.lower())
        elif token.type == "math_block":
            self._add_block("code", self._strikes.mark(f"$${' '.join(token.content.split())}$$"), token)
        elif is_page_block(token):
            return
        elif token.type in ("fence", "code_block") and token.info.strip().lower() not in _NOT_WORDS:
            if token.type == "fence":
                self._line += 1
            self._add_block("code", self._strikes.mark(token.content.rstrip()), token)

    def _read_inline(self, token: Token) -> None:
        """Add the text of a paragraph, heading, list item, table cell or definition."""
        parent = self._open[-1]
        text = self._words(token.children or [])
        if parent.type in ("th_open", "td_open"):
            self._cells.append(text.replace(_LINE_BREAK, " ").replace(CELL_BREAK, " ¦ "))
        elif parent.type == "dt_open":
            self._term = " ".join(text.replace(_LINE_BREAK, " ").split()).rstrip(":")
        elif parent.type == "paragraph_open" and len(self._open) > 1 and self._open[-2].type == "dd_open":
            self._add_block("text", f"{self._term}: {text}".replace(_LINE_BREAK, " "), self._open[-2])
        elif parent.type == "heading_open":
            self._add_block("heading", " ".join(text.replace(_LINE_BREAK, " ").split()), parent)
        elif parent.info != "default":  # a callout's default title, such as "Note", is not the owner's words
            is_item = len(self._open) > 1 and self._open[-2].type == "list_item_open"
            kind: BlockKind = "item" if is_item else "text"
            owner = self._open[-2] if is_item else parent
            if token.info == "to do":
                text = "☐ " + text  # an open task must not read as something done
            for line in text.split(_LINE_BREAK):
                self._add_block(kind, line.strip(), owner)
                self._line += line.count("\n") + 1

    def _words(self, tokens: list[Token]) -> str:
        """Return the text that a reader sees, with _LINE_BREAK at each hard break, and record its links and tags."""
        words: list[str] = []
        opened: tuple[Link, int] | None = None  # a Markdown link that is still open, and where its words start
        in_script_or_style = False
        mark = self._strikes.mark
        for token in tokens:
            kind = token.type
            self._strikes.follow(token)
            if kind in ("text", "code_inline"):
                if not in_script_or_style:
                    words.append(mark(token.content))
            elif kind == "softbreak":
                words.append("\n")
            elif kind == "hardbreak":
                words.append(_LINE_BREAK)
            elif kind.startswith("math_inline"):
                words.append(mark(f"${token.content.strip()}$"))
            elif kind == "tag":
                words.append(mark("#" + token.content))
                self.tags.append(token.content)
            elif kind == "html_inline":
                self._add_links(html_links(token.content))
                if _HTML_BREAK.match(token.content):
                    words.append(" ")
                tag = _UNSEEN_HTML.match(token.content)
                if tag:
                    in_script_or_style = tag[1] != "/"
            elif kind == "link_close" and opened:
                open_link, start = opened
                self._add_links([replace(open_link, label=as_shown("".join(words[start:])))])
                opened = None
            else:
                link = link_of(token)
                if link and kind == "link_open":
                    opened = (link, len(words))
                elif link:
                    self._add_links([link])
                    if not link.embed:
                        words.append(mark(own_words(link)))
        return "".join(words)

    def _add_links(self, links: Iterable[Link]) -> None:
        self.links += (replace(link, block=len(self.blocks)) for link in links)

    def _add_block(self, kind: BlockKind, text: str, owner: Token, *, quoted: bool = False) -> None:
        """Add a block, cut up if it is long, and give the token that owns it an id."""
        shown = as_shown(text)
        text = as_standing(text)
        if not shown.strip(" |\n"):
            return
        if "id" not in owner.attrs:
            name = slug(shown) if kind == "heading" else ""
            owner.attrs["id"] = self._unique(name or f"p-{zlib.crc32(shown.encode()) & 0xFFFFFF:06x}")
        if kind != "heading" and not text.strip(" |\n☐"):  # a struck heading still ends the section above it
            return
        header = any(token.type == "thead_open" for token in self._open)
        quoted = quoted or any(map(_is_quotation, self._open))
        level = int(owner.tag[1]) if kind == "heading" else 0
        depth = sum(token.type == "list_item_open" for token in self._open)
        line = self._line
        anchor = str(owner.attrs["id"])
        for piece in _pieces(text, kind):
            self.blocks.append(
                Block(kind, piece.strip("\n").rstrip(), line, anchor, quoted, level, depth, header, self._columns)
            )
            line += piece.count("\n")

    def _unique(self, name: str) -> str:
        candidate = name
        while candidate in self._ids:
            self._repeats[name] = self._repeats.get(name, 0) + 1
            candidate = f"{name}-{self._repeats[name]}"
        self._ids.add(candidate)
        return candidate


def _is_quotation(token: Token) -> bool:
    return token.type == "blockquote_open" or (token.type == "callout_open" and token.info in ("quote", "cite"))


def _pieces(text: str, kind: BlockKind) -> Iterator[str]:
    """Yield a block's text, in pieces if it is long, cut between sentences or lines of code."""
    if len(text) <= MAX_BLOCK_CHARACTERS:
        yield text
        return
    piece = ""
    for window in range(0, len(text), SPLIT_CHARACTERS):
        part = text[window : window + SPLIT_CHARACTERS]
        units = part.splitlines(keepends=True) if kind == "code" else sentences(part)
        for unit in units:
            # A sentence or line that is itself too long is cut at a space, or failing that anywhere.
            for chunk in re.findall(rf"(?s).{{1,{MAX_BLOCK_CHARACTERS}}}(?:\s|\Z)|.{{{MAX_BLOCK_CHARACTERS}}}", unit):
                if piece and len(piece) + len(chunk) > MAX_BLOCK_CHARACTERS * 2 // 3:
                    yield piece
                    piece = ""
                piece += chunk
    yield piece
