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
_WELL_FORMED = re.compile(r"(?i)(?:[\s>*+-]|\d+[.)])*> ?\[!(?:private|secret|confidential)(?:\|([^\]]*))?\]")
# Also as it is mistyped, and as MkDocs and the Admonition plugin write it.
_MARKER = re.compile(
    rf"(?i)\[\s*[!！]\s*(?:[\w-]+\s*\|[^\]]{{0,80}}?\b)?{_NAMES}|^[\s>]*>\s*!?\[\s?{_NAMES}[^\]]{{0,80}}\](?![(\[\]])"
    rf"|^\s*(?:!!!|\?\?\?\+?)\s*{_NAMES}"
)
_HEADING_TAG = re.compile(r"(?i)(?<![\[({\\])#(?:private(?![^\W_]|-)|\[\[private\]\])|(?<=[^\s#]) +# private\s*$")
# The attributes that kramdown and Hugo give a block.
_HIDING_ATTRIBUTES = re.compile(
    r"\{(?::|(?=\s?(?:[.#]|style|class)))[^{}\n]{0,300}?"
    r"(?:(?<![\w#-])(?:hidden|d-none)(?![\w-])|display\s*:\s*none|line-through)[^{}\n]{0,300}\}"
)
MAY_HAVE_PARTS = re.compile(rf"(?i)priv|secret|confidential|{_HIDING_ATTRIBUTES.pattern}")


def find_parts(lines: Sequence[str], tokens: Sequence[Token]) -> list[Part]:
    """`tokens` are the blocks of those lines. A part within another is open only to the readers of both."""
    kinds = (_callouts, _sections, _styled_as_hidden)
    found = sorted((part for kind in kinds for part in kind(lines, tokens)), key=lambda part: part.start)
    parts: list[Part] = []
    around: list[Part] = []
    for part in found:
        around = [one for one in around if one.end > part.start]
        outer = next((one for one in reversed(around) if EVERYONE not in one.readers), None)
        both = (role for role in outer.readers if {role, EVERYONE} & set(part.readers)) if outer else part.readers
        parts.append(replace(part, readers=tuple(both)))
        around.append(parts[-1])
    return parts


def cut_out(lines: Sequence[str], parts: Sequence[Part]) -> str:
    """As if they had never been written: no gap or line number tells of them."""
    hidden: set[int] = set()
    for part in parts:
        stands_apart = not part.start or not lines[part.start - 1].strip()
        hidden.update(range(part.start, _next_text(lines, part.end) if stands_apart else part.end))
    return "\n".join(line for at, line in enumerate(lines) if at not in hidden)


def code_lines(tokens: Sequence[Token]) -> set[int]:
    """A fence that is never closed is a slip, and shields nothing."""
    fences = ((token, token.map) for token in tokens if token.type == "fence" and token.map)
    closed = (span for one, span in fences if span[1] - span[0] == len(one.content.splitlines()) + 2)
    return {at for start, end in closed for at in range(start, end)}


def _callouts(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """One whose marker is mistyped or out of place is the owner's alone."""
    code = code_lines(tokens)
    marked = [at for at, line in enumerate(lines) if at not in code and _MARKER.search(without_code(line))]
    if len(marked) > MAX_PARTS:
        raise UnreadableError(f"it passes the limit of {MAX_PARTS} private callouts")
    spans = (token.map for token in tokens if token.type == "blockquote_open" and token.map)
    quotes = {at: (start, end) for start, end in spans for at in range(start, end)}  # the innermost comes last
    for at in marked:
        start, end = quotes.get(at, (-1, at + 1))
        marker = _WELL_FORMED.match(lines[at]) if start == at else None
        readers = filter(None, (fold(name).strip() for name in (marker[1] or "").split(","))) if marker else ()
        end = _with_quotes_below(lines, _as_its_writer_meant(lines, at, end))
        yield Part(at, end, tuple(dict.fromkeys(readers)), doubt=_doubt_about_callout(lines, at, end))
    for one in tokens:
        if one.type == "fence" and one.map and re.match(rf"(?i)\s*ad-{_NAMES}", one.info):
            yield Part(one.map[0], one.map[1])


def _styled_as_hidden(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """Attributes stand in their block or on the line below it."""
    code = code_lines(tokens)
    blocks = [token.map for token in tokens if token.map and not token.level]
    for at, line in enumerate(lines):
        if at not in code and _HIDING_ATTRIBUTES.search(without_code(line)):
            first = at - 1 if _HIDING_ATTRIBUTES.fullmatch(line.strip()) else at
            around = [block for block in blocks if block[0] <= at and first < block[1]]
            if around:
                yield Part(around[0][0], around[-1][1])


def _as_its_writer_meant(lines: Sequence[str], start: int, end: int) -> int:
    """Where it ends. A list ends a quote for the parser, and a marker alone is meant for what follows."""
    depth = lines[start].partition("[")[0].count(">")
    if end == start + 1 and re.search(r"(?:\]-?|^\s*[!?]{3}.*)\s*$", lines[start]):
        end = min(_next_text(lines, end) + 1, len(lines))
    indented = lines[start].lstrip().startswith(("!!!", "???"))
    while end < len(lines):
        line = lines[end]
        if indented and (not line.strip() or line[0].isspace()):
            end += 1
            continue
        leaves_inner_quote = (
            depth > 1 and 0 < len(re.findall(">", line[: len(line) - len(line.lstrip("> \t"))])) < depth
        )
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
        end = _as_its_writer_meant(lines, start, start + 1)
    return end


def _doubt_about_callout(lines: Sequence[str], start: int, end: int) -> str:
    """Text that was pasted under a callout is private only up to its first blank line."""
    following = _next_text(lines, end)
    is_pasted = ">" in lines[start] and end > start + 1 and not lines[end - 1].lstrip().startswith(">")
    if not is_pasted or following == len(lines) or _HEADING.match(lines[following]):
        return ""
    words = shorten(lines[following].strip(), SHOWN_CHARACTERS)
    return f"Its last line has no `>`, and “{words}” after it is not private. Should it be? Then put `>` before it."


def _next_text(lines: Sequence[str], start: int) -> int:
    return next((at for at in range(start, len(lines)) if lines[at].strip()), len(lines))


def _sections(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """A rule just under a line makes it a heading, which is seldom meant. So that kind ends only its own kind."""
    opened: list[Token] = []
    for heading in (token for token in tokens if token.type == "heading_open"):
        start, below = heading.map or (0, 0)
        for one in opened[:]:
            # A heading within a quote or a list does not end a section that began outside it.
            if heading.tag <= one.tag and heading.level <= one.level and (_has_hashes(heading) or not _has_hashes(one)):
                opened.remove(one)
                yield Part(_start_of(one), start, section=True, doubt=_doubt_about_section(lines, one, heading))
        text = without_code(" ".join(lines[start:below]))
        is_title = _has_hashes(heading) or re.match(r"[^#:]+#[^:]*$", text)
        if is_title and _HEADING_TAG.search(text):
            opened.append(heading)
    yield from (Part(_start_of(one), len(lines), section=True) for one in opened)


def _doubt_about_section(lines: Sequence[str], opening: Token, closing: Token) -> str:
    """A shell's comment outside a code fence is a top heading to Markdown, and so ends every section."""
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
