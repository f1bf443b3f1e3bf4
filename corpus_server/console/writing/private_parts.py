"""Making some lines of a note private, by putting them in a callout."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from corpus_server.console.auditing.slips import slips_in_line
from corpus_server.errors import AskmeError

_FRONT_MATTER = re.compile(r"(?ms)\A\s*(---|\+\+\+)[ \t]*\n.*?^\1[ \t]*$")
_MARKDOWN = MarkdownIt("commonmark").enable("table")


def with_lines_private(text: str, first: int, last: int, roles: Sequence[str]) -> str:
    """Return the text with these lines, counted from 0, kept for the owner and some roles.

    It takes in their whole paragraph, list item, table or code block, within which a callout would mean nothing.
    """
    lines = text.split("\n")
    for start, end in _blocks(text):
        if start <= last and first < end:
            first = min(first, start)
            last = max(last, end - 1)
    chosen = lines[first : last + 1]
    if first < _first_line_of_body(text) or not "".join(chosen).strip():
        raise AskmeError("Select the lines to make private first. They must lie below the front matter.")
    marker = f"> [!private|{','.join(roles)}]" if roles else "> [!private]"
    callout = [marker, *(f"> {line}".rstrip() for line in chosen)]
    before = lines[:first]
    after = lines[last + 1 :]
    if before and before[-1].strip():
        callout.insert(0, "")
    if after and after[0].strip():
        callout.append("")
    return "\n".join([*before, *callout, *after])


def with_slip_private(text: str, start: str, roles: Sequence[str]) -> str:
    """Return the text with a private callout round each block that has a slip beginning with `start`."""
    lines = text.split("\n")
    body = range(_first_line_of_body(text), len(lines))
    # The heading "pay:" makes any sum count, since the real heading that made it a slip is not looked up here.
    found = [at for at in body if any(words.startswith(start) for _, words in slips_in_line(lines[at], "pay:"))]
    if not start or not found:
        raise AskmeError("It is not in a line of its own words, so select it yourself, or take it out.")
    starts = {first for first, end in _blocks(text) if any(first <= at < end for at in found)}
    for at in sorted(starts, reverse=True):  # from the end, since a callout adds lines
        text = with_lines_private(text, at, at, roles)
    return text


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Yield the first line and the end of each outermost block. A list's items count each by itself."""
    offset = _first_line_of_body(text)
    for token in _MARKDOWN.parse("\n".join(text.split("\n")[offset:])):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (is_item or (token.level == 0 and not token.type.endswith("list_open"))):
            yield token.map[0] + offset, token.map[1] + offset


def _first_line_of_body(text: str) -> int:
    front = _FRONT_MATTER.match(text)
    return front[0].count("\n") + 1 if front else 0
