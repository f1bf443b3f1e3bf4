"""The private parts of a note, found by their lines so that each view can be parsed from source without them."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from corpus_server.corpus.note import Part
from corpus_server.corpus.text import fold

_NAMES = "private|secret|confidential"
_CALLOUT = re.compile(rf"(?i)\[\s*!\s*(?:(?:{_NAMES})\b(?:\s*\|([^\]\n]*)\])?|[\w-]+\s*\|[^\]\n]*\b(?:{_NAMES})\b)")
_OPENS_LINE = re.compile(r"(?:[\s>*+-]|\d+[.)]|\[\^[^\]]*\]:)*")
HEADING_TAG = re.compile(r"(?i)(?<![\[(\\])#(?:private(?![^\W_]|-)|\[\[private\]\])")
MAY_HAVE_PARTS = re.compile(rf"(?i)[!#|\[]\s*(?:{_NAMES})|\[![^\]\n]*(?:{_NAMES})")


def find_parts(lines: Sequence[str], tokens: Sequence[Token]) -> list[Part]:
    """`tokens` are the blocks of those lines."""
    return sorted([*_callouts(lines, tokens), *_sections(lines, tokens)], key=lambda part: part.start)


def cut_out(lines: Sequence[str], parts: Sequence[Part]) -> str:
    """As if they had never been written: no gap or line number tells of them."""
    hidden: set[int] = set()
    for part in parts:
        end = part.end
        if not part.start or not lines[part.start - 1].strip():
            end = next((at for at in range(end, len(lines)) if lines[at].strip()), len(lines))
        hidden.update(range(part.start, end))
    return "\n".join(line for at, line in enumerate(lines) if at not in hidden)


def _callouts(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    """Wherever the marker opens a line, but for in fenced code. One that is out of place is the owner's alone."""
    for at, line in enumerate(lines):
        lead = _OPENS_LINE.match(line)
        if not (lead and (marker := _CALLOUT.match(line, lead.end()))):
            continue
        around = [(token, token.map) for token in tokens if token.map and token.map[0] <= at < token.map[1]]
        if any(token.type == "fence" for token, _ in around):
            continue
        quotes = [span for token, span in around if token.type == "blockquote_open"]
        if quotes and quotes[-1][0] == at:
            readers = tuple(dict.fromkeys(filter(None, (fold(name).strip() for name in (marker[1] or "").split(",")))))
            yield Part(at, _through_quoted_lines(lines, quotes[-1][1], lead[0].count(">")), readers)
        else:
            block_end = (quotes or [span for _, span in around] or [[at, at + 1]])[-1][1]
            yield Part(at, _through_quoted_lines(lines, block_end, max(lead[0].count(">"), 1)))


def _through_quoted_lines(lines: Sequence[str], end: int, depth: int) -> int:
    """A line that is indented otherwise ends a quote for the parser, but not for its writer."""
    while end < len(lines) and re.match(rf"(?:\s*>){{{depth}}}", lines[end]):
        end += 1
    return end


def _sections(lines: Sequence[str], tokens: Sequence[Token]) -> Iterator[Part]:
    headings = [(token, token.map) for token in tokens if token.type == "heading_open" and token.map]
    for index, (heading, (start, below)) in enumerate(headings):
        if HEADING_TAG.search(re.sub(r"(`+)[^`]*\1", "", " ".join(lines[start:below]))):
            # A heading within a quote or a list does not end a section that began outside it.
            ends = (
                span[0] for one, span in headings[index + 1 :] if one.tag <= heading.tag and one.level <= heading.level
            )
            yield Part(start, next(ends, len(lines)), section=True)
