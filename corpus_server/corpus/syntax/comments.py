"""Comments and the like are cut from the source, so that no later step can see them."""

import re
from bisect import bisect_right

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.privacy.unseen import COPIED_TITLE, MAY_OPEN, OPENER, closer_of

MAX_PASSES = 20
_OPENER = re.compile(rf"\\[\\`]|`+|{OPENER}", re.I | re.M)  # an escape, backticks, or a comment's start
_FENCE = re.compile(r"```|~~~")
LINE_REACH = 2000  # how many characters of an opener's line are looked at, on either side of it


def comments_plugin(md: MarkdownIt, block_parser: MarkdownIt) -> None:
    def cut(state: StateCore) -> None:
        state.src = cut_comments(state.src, block_parser)

    md.core.ruler.before("block", "comments", cut)


def cut_comments(source: str, block_parser: MarkdownIt) -> str:
    """Return the source without its comments. A cut can change what is code, so passes repeat until none is left."""
    if "]:" in source and COPIED_TITLE.search(source):
        code = _Code(source, block_parser)
        source = COPIED_TITLE.sub(lambda line: line[0] if code.fence_end(line.start()) else line[1], source)
    for _ in range(MAX_PASSES):
        if not (MAY_OPEN.search(source) and re.search(OPENER, source, re.I | re.M)):
            return source
        cut = _cut(source, _Code(source, block_parser))
        if cut == source:
            return source
        source = cut
    raise UnreadableError(f"comments and code fences overlap past the limit of {MAX_PASSES} times")


class _Code:
    """Where the code blocks of a text lie."""

    def __init__(self, source: str, parser: MarkdownIt) -> None:
        tokens: list[Token] = []
        parser.block.parse(source, parser, {}, tokens)
        line_starts = [0, *(match.end() for match in re.finditer("\n", source)), len(source)]
        spans = [(token, range(line_starts[token.map[0]], line_starts[token.map[1]])) for token in tokens if token.map]
        self._fences = [span for token, span in spans if token.type == "fence"]
        self._closed = [span for token, span in spans if _is_closed_fence(token)]
        self._indented = [span for token, span in spans if token.type == "code_block"]

    def fence_end(self, position: int, *, closed: bool = False) -> int:
        """Return the end of the fenced block at this position, or 0."""
        spans = self._closed if closed else self._fences
        return _end_around(position, spans)

    def is_indented(self, position: int) -> bool:
        return bool(_end_around(position, self._indented))


def _end_around(position: int, spans: list[range]) -> int:
    index = bisect_right(spans, position, key=lambda span: span.start) - 1
    if index >= 0 and position in spans[index]:
        return spans[index].stop
    return 0


def _looks_like_a_comment(source: str, opener: re.Match[str]) -> bool:
    """Return whether an opener in indented text counts.

    Such text is often not meant as code, so every opener counts except backticks and a lone `%%` in mid-line.
    """
    before, after = _line_around(source, opener)
    if opener[0] == "%%":
        return "%%" in after or not before.strip(" \t>-*") or not after.strip()
    return opener[0][0] != "`"


def _line_around(source: str, match: re.Match[str]) -> tuple[str, str]:
    before = source[max(match.start() - LINE_REACH, 0) : match.start()].rpartition("\n")[2]
    return before, source[match.end() : match.end() + LINE_REACH].partition("\n")[0]


def _is_closed_fence(token: Token) -> bool:
    first, last = token.map or (0, 0)
    return token.type == "fence" and last - first == len(token.content.splitlines()) + 2  # both fence lines


def _cut(source: str, code: _Code) -> str:
    """Cut the comments that lie outside code, in one pass."""
    kept: list[str] = []
    start = 0  # of the text that is neither kept nor cut yet
    position = 0  # from which the next opener is looked for
    while True:
        opener = _OPENER.search(source, position)
        if not opener:
            break
        end = code.fence_end(opener.start())
        if end:
            position = end
        elif (code.is_indented(opener.start()) and not _looks_like_a_comment(source, opener)) or opener[0][0] == "\\":
            position = opener.end()
        elif opener[0][0] == "`":
            position = _after_code_span(source, opener)
        else:
            position = _after_comment(source, opener, code)
            comment = source[opener.start() : position]
            # The comment's line breaks are kept, so that line numbers stay true. Each gets the `>` of any quote around
            # the comment, since a blank line would end that quote, which may be a private callout.
            quoted = re.match(r"(?:[ \t]*>)*", _line_around(source, opener)[0])
            margin = quoted[0] if quoted else ""
            before = source[start : opener.start()]
            kept += [before, f"\n{margin}" * comment.count("\n")]
            between_rows = source.startswith("\n|", position) and before.endswith("|\n")
            start = position + 1 if between_rows else position  # a blank line would end the table
            if len(_FENCE.findall(comment)) % 2:
                break  # a fence opened in the comment: what is code from here on must be found anew
    return "".join(kept) + source[start:]


def _after_code_span(source: str, opener: re.Match[str]) -> int:
    """Return where a code span ends.

    It counts only within one line and one cell, so a stray backtick shields nothing.
    """
    before, after = _line_around(source, opener)
    if before.lstrip(" \t>").startswith("|"):
        after = re.split(r"(?<!\\)\|", after)[0]
    closer = re.search(rf"(?<!`){opener[0]}(?!`)", after)
    length = closer.end() if closer else 0
    return opener.end() + length


def _after_comment(source: str, opener: re.Match[str], code: _Code) -> int:
    """Return where a comment ends. One that is never closed runs to the end of the note."""
    closer = closer_of(opener)
    if not closer:
        return opener.end()
    depth = 1
    # In HTML, `<!-->` is a whole comment, so the opener's dashes may also begin the closer.
    position = opener.start() + len("<!") if opener[0] == "<!--" else opener.end()
    while depth:
        found = closer.search(source, position)
        if not found:
            break
        end = code.fence_end(found.start(), closed=True)
        if end:
            position = end
        else:
            depth += 1 if found.lastgroup == "again" else -1
            position = found.end()
    return len(source) if depth else position
