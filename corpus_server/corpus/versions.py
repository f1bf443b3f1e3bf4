"""Whether one version of a note's file hides what another shows."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.dialects import Reading
from corpus_server.corpus.note import MAX_NOTE_BYTES, FrontMatter, Note, UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode
from corpus_server.corpus.parsing.views import parse_note
from corpus_server.corpus.privacy.parts import MAY_HAVE_PARTS
from corpus_server.corpus.privacy.strays import may_hold_a_mark
from corpus_server.corpus.syntax import without_comments

_DISPUTED = "the console's copy of it, which clashed, may hide what it shows"


def content_at(place: str) -> bytes:
    """One byte past the limit shows that there is more."""
    with Path(place).open("rb") as stream:
        return stream.read(MAX_NOTE_BYTES + 1)


def is_surely_as_private(note: Note, place: str | None) -> bool:
    """Quick, and without a parse of the body that is now at that place."""
    try:
        meta, body, _ = front_matter.split(decode(content_at(place or "")))
    except (OSError, UnreadableError):
        return False
    return _has_same_marks(meta, note.meta) and not (MAY_HAVE_PARTS.search(body) or may_hold_a_mark(body))


def beside_its_copy(note: Note, place: str, copy_place: str, reading: Reading) -> Note:
    """Hidden if the copy may hide more. It stays a note, since a folder's page decides on its folder."""
    meta = note.meta
    with suppress(Exception):  # whatever trips the parser leaves the doubt
        copy = parse_note(note.path, content := content_at(copy_place), note.suffix, reading)
        if _has_same_marks(copy.meta, meta) and not (copy.parts or adds_unseen_text(content, content_at(place))):
            return note
        meta = replace(meta, cascades=meta.cascades + copy.meta.cascades)
    return replace(note, meta=meta if meta.hidden_by else replace(meta, hidden_by="private", hidden_because=_DISPUTED))


def adds_unseen_text(content: bytes, other: bytes) -> bool:
    try:
        return bool(_lines_with_unseen_text(content) - _lines_with_unseen_text(other))
    except UnreadableError:
        return True


def _lines_with_unseen_text(content: bytes) -> Counter[str]:
    body = front_matter.split(decode(content))[1]
    return Counter(body.split("\n")) - Counter(without_comments(body).split("\n"))


def _has_same_marks(one: FrontMatter, other: FrontMatter) -> bool:
    keys = ("hidden_by", "roles", "publish", "unlisted", "cascades", "opens", "closes")
    return all(getattr(one, key) == getattr(other, key) for key in keys)
