"""One view of a file, parsed into a Note."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise

from markdown_it.token import Token
from msgspec.structs import replace

from corpus_server.corpus.name_keys import keys_of_links
from corpus_server.corpus.names import FOLDER_PAGE, last_name
from corpus_server.corpus.note import Block, FrontMatter, Link, Note, Part, Passage, UnreadableError
from corpus_server.corpus.page_blocks import block_warnings
from corpus_server.corpus.parsing import tokens
from corpus_server.corpus.parsing.outline import Outline
from corpus_server.corpus.privacy.marks import moment
from corpus_server.corpus.syntax import MAX_NESTING, markdown
from corpus_server.corpus.syntax.shield import GONE, RESERVED
from corpus_server.corpus.text import fold, shorten

PASSAGE_CHARACTERS = 700
MAX_TITLE_CHARACTERS = 300
MAX_OPEN_BRACKETS = 2000
# A date in a file's name: 2024-03-01, 2024_03_01 or 20240301.
_DATED = re.compile(r"(\d{4}(?=[-_])|(?:19|20)\d\d)[-_]?(0[1-9]|1[0-2])[-_]?([0-2]\d|3[01])(?!\d)")


def refuse_if_no_note(meta: FrontMatter, body: str, lines_above: int) -> None:
    if not body.strip() and not lines_above:
        raise UnreadableError("the file is empty")
    if "excalidraw" in map(fold, meta.tags) and "# Drawing" in body:
        raise UnreadableError("an Excalidraw drawing, not a note")
    if body.count("[") - body.count("]") > MAX_OPEN_BRACKETS:  # each makes the parser look far ahead
        raise UnreadableError(f"it passes the limit of {MAX_OPEN_BRACKETS} brackets that are never closed")


def parse_body(path: str, head: str, meta: FrontMatter, body: str, marked: Sequence[Part] = ()) -> Note:
    """Parse one view. `head` is the text above the body. The `marked` parts are labelled with who reads them."""
    parsed = _parse(body)
    lines_above = head.count("\n")
    if any(token.level >= MAX_NESTING - 1 for token in parsed):
        raise UnreadableError(f"quotes or lists nest past the limit of {MAX_NESTING} levels")
    outline = Outline(parsed, lines_above)
    title = meta.title or _name(path)
    first = outline.blocks[0] if outline.blocks else None
    opens_with_a_title = first and first.text and first.level == 1 and parsed[0].tag == "h1"
    if first and opens_with_a_title and fold(meta.title) in ("", fold(first.text)):
        title = meta.title or first.text
        parsed[0].info = "title"  # the page shows it once, in its header
    if not meta.date:
        dated = _DATED.match(_name(path))
        if dated:
            meta = replace(meta, date="-".join(dated.groups()), dated=moment("-".join(dated.groups())))
    shown = [Link(name, embed=True) for name in (meta.image, meta.portrait, *meta.downloads) if name]
    links = (*outline.links, *meta.links, *shown)
    identity = f"{path}\0{title}\0{meta.aliases}{meta.description}{meta.tags}\0{head}{body}"
    tags = [tag for tag in (*meta.tags, *outline.tags) if not (marked and fold(tag) == "private")]
    return Note(
        path=path,
        digest=hashlib.blake2b(identity.encode(), digest_size=10).hexdigest(),
        title=shorten(title, MAX_TITLE_CHARACTERS),
        meta=replace(meta, links=(), warnings=meta.warnings + block_warnings(parsed, lines_above)),
        tags=tuple(dict.fromkeys(fold(tag).strip("/") for tag in tags)),
        blocks=tuple(outline.blocks),
        passages=tuple(_passages(outline.blocks, title)),
        links=links,
        link_keys=keys_of_links(links),
        anchors=outline.named_anchors,
        tokens=tokens.pack(_labelled(parsed, marked)),
    )


def _parse(body: str) -> list[Token]:
    """Parse a body. The lines that a dialect took out still count, so that line numbers are the file's."""
    if GONE not in body:
        return markdown.parse(body)
    lines = body.split("\n")
    kept = [at for at, line in enumerate(lines) if GONE not in line or line.strip(f" \t{GONE}")]
    parsed = markdown.parse("\n".join(lines[at] for at in kept).replace(GONE, ""))
    for token in parsed:
        if token.map:
            token.map = [kept[min(at, len(kept) - 1)] for at in token.map]
    return parsed


def _labelled(parsed: list[Token], parts: Sequence[Part]) -> list[Token]:
    """Return the tokens with a label such as "Only you" after each private part's title or heading.

    The label is among the tokens so that an embed of the part shows it too.
    """
    labels = {part.start: escape(part.who_reads) for part in parts}
    if not labels:
        return parsed
    labelled = parsed[:1]
    for before, token in pairwise(parsed):
        labelled.append(token)
        if before.type == "inline" and before.map:
            label = labels.pop(before.map[0], "")
            if label:
                labelled.append(Token("html_inline", "", 0, content=f'<p class="readers">{label}</p>'))
    return labelled


def decode(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"line {line}: not UTF-8 text; save the file as UTF-8") from error
    if "\0" in text:
        raise UnreadableError("not UTF-8 text; save the file as UTF-8")
    return unicodedata.normalize("NFC", re.sub(r"\r+\n?", "\n", RESERVED.sub("", text)))


def _name(path: str) -> str:
    """Return the name that a note has from its path. For `talks/index` that is its folder's, `talks`."""
    folder, _, name = path.rpartition("/")
    named = folder if folder and FOLDER_PAGE.fullmatch(name) else name
    return last_name(named)


def _passages(blocks: Sequence[Block], title: str) -> Iterator[Passage]:
    """Group blocks into passages.

    A new one begins at a heading, at a quotation's start or end, and when the last is full.
    """
    headings: list[Block] = []
    start = size = 0

    def passage(end: int) -> Iterator[Passage]:
        if end > start:
            names = (heading.text for heading in headings if heading.text not in ("", title))
            yield Passage(shorten(" › ".join(names), MAX_TITLE_CHARACTERS), start, end)

    for index, block in enumerate(blocks):
        if block.kind == "heading":
            yield from passage(index)
            headings = [*(heading for heading in headings if heading.level < block.level), block]
            start = index + 1
            size = 0
            continue
        # A list stays with the line that introduces it, and may run longer than prose.
        limit = 2 * PASSAGE_CHARACTERS if block.kind in ("item", "row") else PASSAGE_CHARACTERS
        if size and (block.quoted != blocks[start].quoted or size + len(block.text) > limit):
            yield from passage(index)
            start = index
            size = 0
        size += len(block.text)
    yield from passage(len(blocks))
