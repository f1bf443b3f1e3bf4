"""`%% comments %%` and `<!-- comments -->` are cut from the source, so that no later step can see them."""

import re
from bisect import bisect_right

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from corpus_server.corpus.note import UnreadableError

MAX_PASSES = 20
_OPENER = re.compile(r"\\[\\`]|`+|%%|<!--")
# A code span ends with its line's block: at a blank line, list item, heading, table row or quote.
_BLOCK_END = re.compile(r"\n[ \t]*(?:\n|[-*+#>|<]|\d+[.)]|%%|```|~~~)|\Z")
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
        self._spans = [
            (lines[token.map[0]], lines[token.map[1]], _is_closed_fence(token))
            for token in tokens
            if token.type in ("fence", "code_block") and token.map
        ]

    def end_around(self, position: int, *, closed_fence: bool = False) -> int:
        """The end of the code block at this position, or 0."""
        index = bisect_right(self._spans, position, key=lambda span: span[0]) - 1
        if index < 0:
            return 0
        _, end, closed = self._spans[index]
        return end if position < end and (closed or not closed_fence) else 0


def _is_closed_fence(token: Token) -> bool:
    first, last = token.map or (0, 0)
    return token.type == "fence" and last - first == len(token.content.splitlines()) + 2


def _cut(source: str, code: _Code) -> str:
    kept: list[str] = []
    start = position = 0
    while opener := _OPENER.search(source, position):
        if end := code.end_around(opener.start()):
            position = end
        elif opener[0][0] == "\\":
            position = opener.end()
        elif opener[0][0] == "`":
            position = _after_code_span(source, opener)
        else:
            position = _after_comment(source, opener, code)
            comment = source[opener.start() : position]
            kept += source[start : opener.start()], "\n" * comment.count("\n")  # line numbers stay true
            start = position
            if len(_FENCE.findall(comment)) % 2:
                break  # a fence opened in the comment: what is code from here on must be found anew
    return "".join(kept) + source[start:]


def _after_code_span(source: str, opener: re.Match[str]) -> int:
    closer = re.compile(rf"(?<!`){opener[0]}(?!`)").search(source, opener.end(), opener.end() + 2000)
    if not closer:
        return opener.end()
    block_end = _BLOCK_END.search(source, opener.end(), closer.end() + 3)
    return opener.end() if block_end and block_end.start() < closer.start() else closer.end()


def _after_comment(source: str, opener: re.Match[str], code: _Code) -> int:
    """A comment that is never closed runs to the end of the note."""
    closer = "%%" if opener[0] == "%%" else "-->"
    position = source.find(closer, opener.start() + 2)
    while position >= 0 and (end := code.end_around(position, closed_fence=True)):
        position = source.find(closer, end)
    return len(source) if position < 0 else position + len(closer)
