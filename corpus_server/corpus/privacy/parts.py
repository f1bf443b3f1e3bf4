"""The private parts of a note, found by their lines so that each view can be parsed from source without them."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token
from msgspec.structs import replace

from corpus_server.corpus.note import EVERYONE, Part, UnreadableError
from corpus_server.corpus.privacy.strays import without_code
from corpus_server.corpus.text import fold, shorten

MAX_PARTS = 2000
SHOWN_CHARACTERS = 40
_PLAIN_QUOTE = re.compile(r"\s*>(?!\s*\[!)")
_HEADING = re.compile("#{1,6} ")
_NAMES = r"(?:priv[ae]?t?e?|secret|confidential)\b"
# "> [!private]" or "> [!private|roles]", within any quotation or list.
_WELL_FORMED = re.compile(r"(?i)(?:[\s>*+-]|\d+[.)])*> ?\[!(?:private|secret|confidential)(?:\|([^\]]*))?\]")
# Any private callout's marker: also a mistyped one, such as `[ !privte]` or `> [private]`, and MkDocs's `!!! private`.
_MARKER = re.compile(
    rf"(?i)\[\s*[!！]\s*(?:[\w-]+\s*\|[^\]]{{0,80}}?\b)?{_NAMES}|^[\s>]*>\s*!?\[\s?{_NAMES}[^\]]{{0,80}}\](?![(\[\]])"
    rf"|^\s*(?:!!!|\?\?\?\+?)\s*{_NAMES}"
)
# The #private of a heading, but not in a link's address or as part of a longer tag.
_HEADING_TAG = re.compile(r"(?i)(?<![\[({\\])#(?:private(?![^\W_]|-)|\[\[private\]\])|(?<=[^\s#]) +# private\s*$")
# The attributes that kramdown and Hugo give a block.
_HIDING_ATTRIBUTES = re.compile(
    r"\{(?::|(?=\s?(?:[.#]|style|class)))[^{}\n]{0,300}?"
    r"(?:(?<![\w#-])(?:hidden|d-none)(?![\w-])|display\s*:\s*none|line-through)[^{}\n]{0,300}\}"
)
# A quick test, which spares most notes the search for private parts.
MAY_HAVE_PARTS = re.compile(rf"(?i)priv|secret|confidential|{_HIDING_ATTRIBUTES.pattern}")


def find_parts(lines: Sequence[str], tokens: Sequence[Token]) -> list[Part]:
    """Return the private parts of these lines, whose blocks are `tokens`.

    A part within another part is open only to the readers of both.
    """
    found = [*_callouts(lines, tokens), *_sections(lines, tokens), *_styled_as_hidden(lines, tokens)]
    found.sort(key=lambda part: part.start)
    parts: list[Part] = []
    around: list[Part] = []
    for part in found:
        around = [other for other in around if other.end > part.start]
        outer = next((other for other in reversed(around) if EVERYONE not in other.readers), None)
        readers = part.readers
        if outer:
            readers = tuple(role for role in outer.readers if role in part.readers or EVERYONE in part.readers)
        parts.append(replace(part, readers=readers))
        around.append(parts[-1])
    return parts


def cut_out(lines: Sequence[str], parts: Sequence[Part]) -> str:
    """Return the lines as if the parts had never been written: no gap or line number tells of them."""
    hidden: set[int] = set()
    for part in parts:
        # If a blank line is above the part, those below it go too, so that no double gap is left.
        stands_apart = part.start == 0 or not lines[part.start - 1].strip()
        end = _next_text(lines, part.end) if stands_apart else part.end
        hidden.update(range(part.start, end))
    return "\n".join(line for at, line in enumerate(lines) if at not in hidden)


def code_lines(tokens: Sequence[Token]) -> set[int]:
    """Return the numbers of the lines in code fences. One that is never closed is a slip, and shields nothing."""
    numbers: set[int] = set()
    for token in tokens:
        if token.type == "fence" and token.map:
            start, end = token.map
            is_closed = end - start == len(token.content.splitlines()) + 2  # its code and both fence lines
            if is_closed:
                numbers.update(range(start, end))
    return numbers


def _callouts(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """Yield the private callouts. One whose marker is mistyped or out of place is the owner's alone."""
    code = code_lines(tokens)
    marked = [at for at, line in enumerate(lines) if at not in code and _MARKER.search(without_code(line))]
    if len(marked) > MAX_PARTS:
        raise UnreadableError(f"it passes the limit of {MAX_PARTS} private callouts")
    quotes = {}  # for each line, the span of the innermost quote, which comes last
    for token in tokens:
        if token.type == "blockquote_open" and token.map:
            quotes.update(dict.fromkeys(range(*token.map), token.map))
    for at in marked:
        start, end = quotes.get(at, (-1, at + 1))
        marker = _WELL_FORMED.match(lines[at]) if start == at else None
        named = marker[1] if marker and marker[1] else ""
        readers = filter(None, (fold(name).strip() for name in named.split(",")))
        end = _with_quotes_below(lines, _intended_end(lines, at, end))
        yield Part(at, end, tuple(dict.fromkeys(readers)), doubt=_doubt_about_callout(lines, at, end))
    for token in tokens:  # the Admonition plugin writes a callout as a fence, ```ad-private
        if token.type == "fence" and token.map and re.match(rf"(?i)\s*ad-{_NAMES}", token.info):
            yield Part(token.map[0], token.map[1])


def _styled_as_hidden(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """Yield the blocks that an attribute hides, which stands in its block or on the line below it."""
    code = code_lines(tokens)
    blocks = [token.map for token in tokens if token.map and not token.level]
    for at, line in enumerate(lines):
        if at not in code and _HIDING_ATTRIBUTES.search(without_code(line)):
            first = at - 1 if _HIDING_ATTRIBUTES.fullmatch(line.strip()) else at
            around = [block for block in blocks if block[0] <= at and first < block[1]]
            if around:
                yield Part(around[0][0], around[-1][1])


def _intended_end(lines: Sequence[str], start: int, end: int) -> int:
    """Return where a callout ends, which may be later than the parser's `end`.

    The parser ends a quote at a list that has no `>`, but the callout goes on to a blank line or a heading. A marker
    with nothing under it takes in the next text. MkDocs's `!!!` takes in all that is indented below it.
    """
    depth = lines[start].partition("[")[0].count(">")
    if end == start + 1 and re.search(r"(?:\]-?|^\s*[!?]{3}.*)\s*$", lines[start]):
        end = min(_next_text(lines, end) + 1, len(lines))
    indented = lines[start].lstrip().startswith(("!!!", "???"))
    while end < len(lines):
        line = lines[end]
        if indented and (not line.strip() or line[0].isspace()):
            end += 1
            continue
        margin = line.removesuffix(line.lstrip("> \t"))
        leaves_inner_quote = 0 < margin.count(">") < depth
        if indented or not line.strip() or leaves_inner_quote or _HEADING.match(line):
            break
        end += 1
    return end


def _with_quotes_below(lines: Sequence[str], end: int) -> int:
    """Return the end of the plain quotations that follow a callout after blank lines, and so go on with it."""
    while end < len(lines) and not lines[end].strip():
        start = _next_text(lines, end)
        if start == len(lines) or not _PLAIN_QUOTE.match(lines[start]):
            break
        end = _intended_end(lines, start, start + 1)
    return end


def _doubt_about_callout(lines: Sequence[str], start: int, end: int) -> str:
    """Return a warning if text seems pasted under a callout, since that is private only up to its first blank line."""
    following = _next_text(lines, end)
    is_pasted = ">" in lines[start] and end > start + 1 and not lines[end - 1].lstrip().startswith(">")
    if not is_pasted or following == len(lines) or _HEADING.match(lines[following]):
        return ""
    words = shorten(lines[following].strip(), SHOWN_CHARACTERS)
    return f"Its last line has no `>`, and “{words}” after it is not private. Should it be? Then put `>` before it."


def _next_text(lines: Sequence[str], start: int) -> int:
    return next((at for at in range(start, len(lines)) if lines[at].strip()), len(lines))


def _sections(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """Yield the sections under private headings.

    A `---` just under a line makes that line a heading, which is seldom meant. So such an underlined heading can end a
    section that another underlined heading began, but not a section that began with `#`.
    """
    opened: list[Token] = []
    for heading in (token for token in tokens if token.type == "heading_open"):
        start, below = heading.map or (0, 0)
        for private in opened[:]:
            # A heading within a quote or a list does not end a section that began outside it.
            if (
                heading.tag <= private.tag
                and heading.level <= private.level
                and (_has_hashes(heading) or not _has_hashes(private))
            ):
                opened.remove(private)
                yield Part(_start_of(private), start, section=True, doubt=_doubt_about_section(lines, private, heading))
        text = without_code(" ".join(lines[start:below]))
        is_title = _has_hashes(heading) or re.match(r"[^#:]+#[^:]*$", text)
        if is_title and _HEADING_TAG.search(text):
            opened.append(heading)
    yield from (Part(_start_of(private), len(lines), section=True) for private in opened)


def _doubt_about_section(lines: Sequence[str], opening: Token, closing: Token) -> str:
    """Return a warning if a section seems ended by a shell's comment, which outside a code fence is a top heading."""
    at = _start_of(closing)
    line = lines[at].strip()
    if closing.markup != "#":
        return ""
    is_crowded = any(neighbour.strip() for neighbour in (*lines[at - 1 : at], *lines[at + 1 : at + 2]))
    is_lower_case = line.removeprefix("#").strip()[:1].islower()
    if not (is_lower_case or (is_crowded and opening.tag != "h1")):
        return ""
    words = shorten(line, SHOWN_CHARACTERS)
    return f"“{words}” is read as a heading, so the rest is not private. Is it a comment? Then fence it as code."


def _start_of(heading: Token) -> int:
    return heading.map[0] if heading.map else 0


def _has_hashes(heading: Token) -> bool:
    return heading.markup.startswith("#")
