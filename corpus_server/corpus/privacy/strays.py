"""Privacy marks in a note's text: a tag, a property, or front matter that is not where it should be."""

import math
import re
from collections.abc import Iterator, Sequence

from corpus_server.corpus.parsing.fields import Fields
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.text import fold

# The tag #private, but not an anchor, as in `[x](#private)`, `[[#private]]`, `{#private}`, `[x]: #private` or
# `href="#private"`.
PRIVATE_TAG = re.compile(
    r"(?i)(?<![^\W_])(?<![&/#\\\[{])(?<!\]\()(?<!\]: )(?<!=[\"'])#(?:private(?![^\W_]|-|_\w)|\[\[private\]\])"
)
_CODE_SPAN = re.compile(r"(`{1,9})[^`\n]*\1")
# "key:: value", as Logseq and Dataview write it anywhere in a line.
_PROPERTY = re.compile(r"(?<![^\s\[(])(\w[\w-]{0,30})::(?:\s+|(?=true|false))((?:\[\[[^\]]*\]\]|[^\])])*)")
# A line such as "key: value" or "key = value".
_KEY_LINE = re.compile(r"""\s{0,20}["']?(\w[\w-]{0,30})["']?\s?[:=：](?!:)(.*)""")
# What is left of front matter's fence after autocorrect or a slip.
_FENCE_LIKE = re.compile(r"\s*(?:[-—–]{2,}|[—–]|\+{2,}|;{3}|\.{3}|[{}])\s*$")
# The key of a _KEY_LINE or of a _PROPERTY.
_KEYS = re.compile(r"""(?m)^[^\S\n]{0,20}["']?(\w[\w-]{0,30})["']?\s?[:=：]|(?<![^\s\[(])(\w[\w-]{0,30})::""")


def may_hold_a_mark(text: str) -> bool:
    """Return quickly whether a text needs a closer look, which most do not."""
    return "private" in text.lower() or any(marks.is_privacy_key("".join(key)) for key in set(_KEYS.findall(text)))


def without_code(line: str) -> str:
    return _CODE_SPAN.sub("", line)


def stray_mark(lines: Sequence[str], first_line: int) -> str:
    """Return why the note is hidden, or nothing.

    Code, and the headings of private sections, must be blank in `lines`.
    """
    for at, line in enumerate(map(without_code, lines)):
        if PRIVATE_TAG.search(line):
            return f"the tag #private on line {first_line + at}"
        properties = _PROPERTY.findall(line) if "::" in line else ()
        for key, value in properties:
            if fold(key) != "role" and _limits_readers({key: [value.strip()]}):  # a role is often a job's
                return f"the property `{key}::` on line {first_line + at}"
    for start, end, fields in _runs_of_keys(lines):
        key = _misplaced_key(lines, start, end, fields)
        if key:
            where = f"`{key}` at line {first_line + start}"
            return f"{where} looks like front matter, which must open the file between two `---` lines"
    return ""


def _limits_readers(fields: Fields) -> str:
    """Return the first key that would keep some reader out, or nothing."""
    for key, values in fields.items():
        field = {key: values}
        names_roles = key in ("role", "roles", "Roles")
        is_timed = fold(key) != "published" and marks.window(field) != (0, math.inf)
        is_tagged = fold(key) == "tags" and marks.has_private_tag(values)
        if names_roles or is_timed or is_tagged or marks.withholds(field) or marks.first_mark(field, marks.UNLISTING):
            return key
    return ""


def _runs_of_keys(lines: Sequence[str]) -> Iterator[tuple[int, int, Fields]]:
    """Yield each run of "key: value" lines: its start, its end and its fields. A list's items go with their key."""
    start = 0
    values = []
    fields: Fields = {}
    for at, line in enumerate([*lines, ""]):
        pair = _KEY_LINE.match(line)
        if pair:
            start = start if fields else at
            values = fields.setdefault(pair[1], [])
            values.append(pair[2].strip().strip(" \"',"))
        elif fields and re.match(r"-?\s", line) and line.strip():
            values.append(line.strip().removeprefix("-").strip().strip("\"'"))
        elif fields:
            yield start, at, fields
            fields = {}


def _misplaced_key(lines: Sequence[str], start: int, end: int, fields: Fields) -> str:
    """Return a privacy key in lines that were meant as front matter, or nothing.

    "Password: …" may be prose, so it must look more like front matter than `private: true` must.
    """
    if not _limits_readers(fields):
        return ""
    fence_above = start > 0 and bool(_FENCE_LIKE.match(lines[start - 1]))
    fence_below = end < len(lines) and bool(_FENCE_LIKE.match(lines[end]))
    opens_note = not any(line.strip() for line in lines[:start])
    if (fence_above and fence_below) or (opens_note and (fence_below or "title" in map(fold, fields))):
        return _limits_readers(fields)
    nearby = (*lines[max(start - 2, 0) : start], *lines[end : end + 2])
    unlike_prose = {
        key: values for key, values in fields.items() if key == "roles" or fold(values[0]) in marks.TRUE | marks.FALSE
    }
    if opens_note or any(map(_FENCE_LIKE.match, nearby)):
        return _limits_readers(unlike_prose)
    return ""
