"""`%% comments %%` and `<!-- comments -->` are cut from the source, so that no later step can see them."""

import re
from bisect import bisect_right

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from corpus_server.corpus.note import UnreadableError

MAX_PASSES = 20
_OPENER = re.compile(r"\\[\\`]|`+|%%|<!--")
_FENCE = re.compile(r"```|~~~")


def comments_plugin(md: MarkdownIt, block_parser: MarkdownIt) -> None:
    def cut_comments(state: StateCore) -> None:
        for _ in range(MAX_PASSES):
            if "%%" not in state.src and "<!--" not in state.src:
                return
            cut = _cut(state.src, _Code(state.src, block_parser))
            if cut == state.src:
                return
            state.src = cut
        raise UnreadableError(f"comments and code fences overlap past the limit of {MAX_PASSES} times")

    md.core.ruler.before("block", "comments", cut_comments)


class _Code:
    """Where the code blocks of a text lie."""

    def __init__(self, source: str, parser: MarkdownIt) -> None:
        tokens: list[Token] = []
        parser.block.parse(source, parser, {}, tokens)
        lines = [0, *(match.end() for match in re.finditer("\n", source)), len(source)]
        spans = [(token, range(lines[token.map[0]], lines[token.map[1]])) for token in tokens if token.map]
        self._fences = [span for token, span in spans if token.type == "fence"]
        self._closed = [span for token, span in spans if _is_closed_fence(token)]
        self._indented = [span for token, span in spans if token.type == "code_block"]

    def fence_end(self, position: int, *, closed: bool = False) -> int:
        """The end of the fenced block at this position, or 0."""
        return _end_around(position, self._closed if closed else self._fences)

    def is_indented(self, position: int) -> bool:
        return bool(_end_around(position, self._indented))


def _end_around(position: int, spans: list[range]) -> int:
    index = bisect_right(spans, position, key=lambda span: span.start) - 1
    return spans[index].stop if index >= 0 and position in spans[index] else 0


def _looks_like_a_comment(source: str, opener: re.Match[str]) -> bool:
    """Indented text is often not meant as code. There, only a lone `%%` in mid-line is an operator."""
    before, after = _line_around(source, opener)
    return opener[0] == "<!--" or (
        opener[0] == "%%" and ("%%" in after or not before.strip(" \t>-*") or not after.strip())
    )


def _line_around(source: str, match: re.Match[str]) -> tuple[str, str]:
    before = source[max(match.start() - 2000, 0) : match.start()].rpartition("\n")[2]
    return before, source[match.end() : match.end() + 2000].partition("\n")[0]


def _is_closed_fence(token: Token) -> bool:
    first, last = token.map or (0, 0)
    return token.type == "fence" and last - first == len(token.content.splitlines()) + 2


def _cut(source: str, code: _Code) -> str:
    kept: list[str] = []
    start = position = 0
    while opener := _OPENER.search(source, position):
        if end := code.fence_end(opener.start()):
            position = end
        elif (code.is_indented(opener.start()) and not _looks_like_a_comment(source, opener)) or opener[0][0] == "\\":
            position = opener.end()
        elif opener[0][0] == "`":
            position = _after_code_span(source, opener)
        else:
            position = _after_comment(source, opener, code)
            comment = source[opener.start() : position]
            kept += source[start : opener.start()], "\n" * comment.count("\n")  # line numbers stay true
            between_rows = source.startswith("\n|", position) and kept[-2].endswith("|\n")
            start = position + 1 if between_rows else position  # a blank line would end the table
            if len(_FENCE.findall(comment)) % 2:
                break  # a fence opened in the comment: what is code from here on must be found anew
    return "".join(kept) + source[start:]


def _after_code_span(source: str, opener: re.Match[str]) -> int:
    """A span counts only within one line and one table cell, so that a stray backtick shields nothing."""
    before, after = _line_around(source, opener)
    if before.lstrip(" \t>").startswith("|"):
        after = re.split(r"(?<!\\)\|", after)[0]
    closer = re.search(rf"(?<!`){opener[0]}(?!`)", after)
    return opener.end() + (closer.end() if closer else 0)


def _after_comment(source: str, opener: re.Match[str], code: _Code) -> int:
    """A comment that is never closed runs to the end of the note."""
    closer = "%%" if opener[0] == "%%" else "-->"
    position = source.find(closer, opener.start() + 2)
    while position >= 0 and (end := code.fence_end(position, closed=True)):
        position = source.find(closer, end)
    return len(source) if position < 0 else position + len(closer)
