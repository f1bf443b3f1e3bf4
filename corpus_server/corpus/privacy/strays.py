"""Privacy marks in a note's text: a tag, a property, or front matter that is not where it should be."""

import re
from collections.abc import Sequence

from corpus_server.corpus.privacy import marks
from corpus_server.corpus.text import fold

# Not an anchor, as in `[x](#private)`, `[[#private]]` or `href="#private"`.
PRIVATE_TAG = re.compile(
    r"(?i)(?<![^\W_])(?<![&/#\\\[])(?<!\]\()(?<!=[\"'])#(?:private(?![^\W_]|-|_\w)|\[\[private\]\])"
)
_CODE_SPAN = re.compile(r"(`+)[^`\n]*\1")
_PROPERTY = re.compile(r"(?:^[\s>*+-]*|[\[(])([\w-]+)::[ \t]*([^\])]*)")  # Logseq's and Dataview's
_KEY_LINE = re.compile(r"""\s*["']?([\w-]+)["']?\s*[:=：](?!:)\s*(.*)""")
_CONTINUES = re.compile(r"\s+\S|- |\s*$")
_FENCE_LIKE = re.compile(r"\s*(?:[-—–]{2,}|[—–]|\+{2,}|;{3}|\.{3}|[{}])\s*$")
_MAY_HOLD_ONE = re.compile(r"(?im)#(?:\[\[)?private|::|^\s*[\"']?[\w-]+[\"']?\s*[:=：]")


def may_hold_a_mark(text: str) -> bool:
    """Quick, so that most notes need no closer look."""
    return any(map(_suggests_a_mark, filter(_MAY_HOLD_ONE.search, text.split("\n"))))


def _suggests_a_mark(line: str) -> bool:
    pairs = (*_PROPERTY.findall(line), *_KEY_LINE.findall(line)[:1])
    return "private" in line.lower() or any(marks.is_privacy_key(key) for key, _ in pairs)


def without_code(line: str) -> str:
    return _CODE_SPAN.sub("", line)


def stray_mark(lines: Sequence[str], first_line: int) -> str:
    """Why the note is hidden, or nothing. Code and headings are to be blank in `lines`."""
    for at, line in enumerate(map(without_code, lines)):
        where = f"on line {first_line + at}"
        if PRIVATE_TAG.search(line):
            return f"the tag #private {where}"
        for key, value in _PROPERTY.findall(line):
            if _hides(key, value) or (marks.plain_key(key) == "tags" and "private" in re.split(r"\W+", fold(value))):
                return f"the property `{key}::` {where}"
        if (pair := _KEY_LINE.match(line)) and _is_misplaced(pair[1], pair[2], lines, at):
            return f"`{pair[1]}` {where} looks like front matter, which must open the file between two `---` lines"
    return ""


def _hides(key: str, value: str) -> bool:
    return bool(marks.withholds({key: [value.strip(" \"',")]}))


def _is_misplaced(key: str, value: str, lines: Sequence[str], at: int) -> bool:
    """ "Password: …" or "Role: …" may be prose, so those count only between lines that are like front matter's."""
    if not marks.is_privacy_key(key) and marks.plain_key(key) != "tags":
        return False
    above, below = _edge(lines, at, -1), _edge(lines, at, 1)
    fenced = [0 <= edge < len(lines) and bool(_FENCE_LIKE.match(lines[edge])) for edge in (above, below)]
    opens_note = not any(map(str.strip, lines[: max(above + 1, 0)]))
    if marks.plain_key(key) in marks.ROLE_KEYS:
        return key.islower() and fenced[1] and (fenced[0] or opens_note)
    if marks.plain_key(key) == "tags":
        return "private" in re.split(r"\W+", fold(value)) and (any(fenced) or opens_note)
    is_switch = fold(value).strip(" \"',") in marks.TRUE | marks.FALSE
    return _hides(key, value) and (
        all(fenced) or (fenced[1] and opens_note) or (is_switch and (any(fenced) or opens_note))
    )


def _edge(lines: Sequence[str], at: int, step: int) -> int:
    """The first line that way which could not be part of front matter."""
    while (
        0 <= at < len(lines)
        and not _FENCE_LIKE.match(lines[at])
        and (_KEY_LINE.match(lines[at]) or _CONTINUES.match(lines[at]))
    ):
        at += step
    return at
