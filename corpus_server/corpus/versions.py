"""Whether one version of a note's file hides what another shows."""

import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.dialects import Reading
from corpus_server.corpus.note import EVERYONE, MAX_NOTE_BYTES, FrontMatter, Note, UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode
from corpus_server.corpus.parsing.views import parse_note
from corpus_server.corpus.privacy.parts import MAY_HAVE_PARTS, cut_out
from corpus_server.corpus.privacy.strays import may_hold_a_mark
from corpus_server.corpus.syntax import without_comments

_DISPUTED = "the console's copy of it, which clashed, may hide what it shows"
_MOSTLY = 0.5  # of a version's letters


class Version:
    """Its lines are compared by their letters and digits, so that markup put around one leaves it the same."""

    def __init__(self, content: bytes) -> None:
        note = parse_note("version", content)
        self.meta, self.parts = note.meta, note.parts
        self._body = _body_of(content)
        self.lines = _bare_lines(self._body)

    def shown_to(self, role: str) -> Counter[str]:
        """If that role may read the note at all."""
        closed = [part for part in self.parts if {role, EVERYONE}.isdisjoint(part.readers)]
        return _bare_lines(cut_out(without_comments(self._body).split("\n"), closed))


def merge_may_reveal(base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> bool:
    """As when one side writes in a private section, and the other takes its mark away."""
    with suppress(Exception):  # whatever trips the parser leaves the doubt
        versions = before, one, other, both = [Version(content) for content in (base, ours, theirs, merged)]
        roles = {EVERYONE, *(role for version in versions for part in version.parts for role in part.readers)}
        return not both.meta.hidden_by and (
            not all(_has_same_marks(version.meta, both.meta) for version in versions)
            or any(both.shown_to(to) - (one.shown_to(to) + other.shown_to(to) - before.shown_to(to)) for to in roles)
        )
    return True


def lays_open(other: bytes, own: bytes) -> bool:
    """Whether another note is mostly this one, or the reverse, and shows a line that this one hides."""
    with suppress(Exception):  # one that cannot be read is not served, and is looked at again once it changes
        if _is_akin(_bare_lines(_body_of(other)), _bare_lines(_body_of(own))):
            theirs, ours = Version(other), Version(own)
            hidden = ours.lines - ours.shown_to(EVERYONE) if _has_same_marks(ours.meta, theirs.meta) else ours.lines
            return not theirs.meta.hidden_by and bool(hidden & theirs.shown_to(EVERYONE))
    return False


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
    with suppress(Exception):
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


def _body_of(content: bytes) -> str:
    return front_matter.split(decode(content))[1]


def _lines_with_unseen_text(content: bytes) -> Counter[str]:
    body = _body_of(content)
    return Counter(body.split("\n")) - Counter(without_comments(body).split("\n"))


def _bare_lines(text: str) -> Counter[str]:
    return Counter(filter(None, ("".join(filter(str.isalnum, line)) for line in text.split("\n"))))


def _is_akin(one: Counter[str], other: Counter[str]) -> bool:
    shared, *own = (sum(map(len, lines.elements())) for lines in (one & other, one, other))
    return shared > _MOSTLY * min(own)


def _has_same_marks(one: FrontMatter, other: FrontMatter) -> bool:
    """A date to come is one too, for some generators."""
    keys, now = ("hidden_by", "roles", "invite_home", "publish", "unlisted", "cascades", "opens", "closes"), time.time()
    return all(getattr(one, key) == getattr(other, key) for key in keys) and max(one.dated, now) == max(
        other.dated, now
    )
