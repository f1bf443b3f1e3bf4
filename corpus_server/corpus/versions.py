"""What another version of a note's file hides or shows."""

import re
import time
from collections import Counter
from pathlib import Path

from corpus_server.corpus.note import EVERYONE, MAX_NOTE_BYTES, FrontMatter, Note, UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.parts import MAY_HAVE_PARTS, cut_out
from corpus_server.corpus.privacy.strays import may_hold_a_mark
from corpus_server.corpus.syntax import without_comments
from corpus_server.corpus.text import fold

_FLAG = re.compile(r"(?i)([\w-]+) *[:=] *(?:true|false)")
_SHOWN_FRONT_MATTER_WORDS = "title date tags description layout wide accent"


def content_at(place: str) -> bytes:
    """Return a file's bytes, up to one past the limit, which shows that there is more."""
    with Path(place).open("rb") as stream:
        return stream.read(MAX_NOTE_BYTES + 1)


def is_surely_as_private(note: Note, place: str | None) -> bool:
    """Return whether the file now at `place` on disk surely hides no more than its earlier `note` did.

    It is quick, since no body is parsed. In doubt, it returns False.
    """
    try:
        meta, body, _ = front_matter.split(decode(content_at(place or "")))
    except (OSError, UnreadableError):
        return False
    return _has_same_marks(meta, note.meta) and not (MAY_HAVE_PARTS.search(body) or may_hold_a_mark(body))


def adds_what_is_not_shown(content: bytes, before: bytes, note: Note, *, is_public: bool) -> bool:
    """Return whether a file has gained a line that the public page of its `note` does not show.

    A mark such as `private: true` gives nothing away, and does not count.
    """
    head, body = _head_and_body(content)
    try:
        old_head, old_body = _head_and_body(before)
    except UnreadableError:
        old_head = old_body = ""
    new_keys = [line for line in _lines(head) - _lines(old_head) if not _is_a_mark(line)]
    new_lines = _lines(body) - _lines(old_body)
    if not is_public:
        return bool(new_keys or new_lines)
    meta = note.meta
    shown_values = [note.title, meta.date, meta.description, meta.accent, *meta.tags]
    shown = _words(" ".join([_SHOWN_FRONT_MATTER_WORDS, *shown_values]))
    if any(_words(line) - shown for line in new_keys):
        return True
    closed = [part for part in note.parts if EVERYONE not in part.readers]
    return bool(new_lines - _lines(cut_out(without_comments(body).split("\n"), closed)))


def _head_and_body(content: bytes) -> tuple[str, str]:
    text = decode(content)
    body = front_matter.split(text)[1]
    return text[: len(text) - len(body)], body


def _lines(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.split("\n") if any(map(str.isalnum, line)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))


def _is_a_mark(line: str) -> bool:
    flag = _FLAG.fullmatch(line)
    return bool(flag and marks.is_privacy_key(flag[1]))


def _has_same_marks(meta: FrontMatter, other: FrontMatter) -> bool:
    """Return whether both hide alike. A date that is yet to come hides a note from some generators."""
    keys = ("hidden_by", "roles", "invite_home", "publish", "published", "unlisted", "cascades", "opens", "closes")
    now = time.time()
    has_same_keys = all(getattr(meta, key) == getattr(other, key) for key in keys)
    return has_same_keys and max(meta.dated, now) == max(other.dated, now)
