"""Exhaustive search by pattern, over the words that a reader sees."""

import math
import time
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby

import re2

from corpus_server.access.scope import Scope
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.tools.results import GrepMatch, GrepResult
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import Grep

PAGE_MATCHES = 50
MAX_LINE_CHARACTERS = 300
MAX_PATTERN_STATES = 1500
MAX_SECONDS = 2  # of processor time
STRETCH_BYTES = 100_000  # searched between two looks at the clock


class _Text:
    """Every line in scope as one buffer, which RE2 scans far faster than it would each line."""

    def __init__(self, collection: Collection) -> None:
        lines = []
        for note in collection.notes.values():
            for number, text in _lines(note):
                lines.append((note.path, number, text.encode()))
        self.origins = [(path, number) for path, number, _ in lines]
        self.buffer = b"\n".join(text for _, _, text in lines)
        # Where each line begins in the buffer, and last where a further line would.
        self.starts = [0, *accumulate(len(text) + 1 for _, _, text in lines)]

    def line(self, index: int) -> bytes:
        return self.buffer[self.starts[index] : self.starts[index + 1] - 1]


def _lines(note: Note) -> Iterator[tuple[int, str]]:
    """Yield each line of a note with its number. A long line is several blocks, and is joined again."""
    numbered: list[tuple[int, str]] = []
    for block in note.blocks:
        numbered += enumerate(block.text.split("\n"), block.line)
    for number, parts in groupby(numbered, key=lambda line: line[0]):
        yield number, " ".join(text for _, text in parts)


def grep(scope: Scope, arguments: Grep) -> GrepResult:
    """Return one page of the lines that match, each cut to the part around its match."""
    source = re2.escape(arguments.pattern) if arguments.fixed else arguments.pattern
    pattern = _compile(f"(?m){source}", arguments.case_sensitive)
    text = scope.collection.derive(_Text)
    lines = list(_matching(pattern, text))
    first = (arguments.page - 1) * PAGE_MATCHES
    matches = []
    for index in lines[first : first + PAGE_MATCHES]:
        line = text.line(index)
        found = pattern.search(line)
        at = len(line[: found.start()].decode(errors="ignore")) if found else 0
        start = max(min(at - MAX_LINE_CHARACTERS // 3, len(line.decode()) - MAX_LINE_CHARACTERS), 0)
        path, number = text.origins[index]
        matches.append(GrepMatch(path, number, line.decode()[start : start + MAX_LINE_CHARACTERS]))
    pages = max(math.ceil(len(lines) / PAGE_MATCHES), 1)
    return GrepResult(matches, len(lines), arguments.page, pages)


def _matching(pattern: "re2._Regexp", text: _Text) -> Iterator[int]:
    """Yield the index in `text` of each line that matches.

    It searches a stretch at a time, because RE2 cannot be stopped, and some short patterns make it slow.
    """
    deadline = time.thread_time() + MAX_SECONDS
    line = 0
    while line < len(text.origins):
        stretch_end = min(bisect_right(text.starts, text.starts[line] + STRETCH_BYTES), len(text.origins))
        while line < stretch_end:
            match = pattern.search(text.buffer, text.starts[line], text.starts[stretch_end] - 1)
            if not match:
                break
            line = bisect_right(text.starts, match.start())  # the line after the match, where the search goes on
            yield line - 1
        line = stretch_end
        if time.thread_time() > deadline:
            raise ToolError("invalid", f"This pattern passes the limit of {MAX_SECONDS} seconds. Use fewer repeats.")


def _compile(source: str, case_sensitive: bool) -> "re2._Regexp":
    options = re2.Options()
    options.case_sensitive = case_sensitive
    options.never_nl = True
    options.never_capture = True
    options.log_errors = False
    try:
        pattern = re2.compile(source.encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise ToolError(
            "invalid", f"RE2 cannot use this pattern ({cause}). Set `fixed` to take it literally."
        ) from error
    if pattern.programsize > MAX_PATTERN_STATES:
        raise ToolError("invalid", f"The pattern passes the limit of {MAX_PATTERN_STATES} states. Use fewer repeats.")
    return pattern
