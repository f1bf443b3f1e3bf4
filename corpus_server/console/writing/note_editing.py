"""Editing a note in a browser, which changes no byte that was not edited."""

import hashlib
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from corpus_server.access.invites import Invite
from corpus_server.console.auditing.readers import gaining, in_words
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.names import NOTE_SUFFIX
from corpus_server.corpus.note import MAX_NOTE_BYTES, Note, UnreadableError
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.library.library import Library

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")  # a line's text, and its ending
_COPIED_FROM = re.compile(rb"(?m)^copied_from:.*\n(?:[ \t].*\n)*")  # the key, with its indented lines


class EditedFile(Struct, frozen=True):
    file: str  # under the notes folder
    content: bytes

    @property
    def stamp(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def text(self) -> str:
        return "\n".join(line for line, _ in _lines(self.content.decode("utf-8-sig")))

    def edited(self, text: str) -> bytes:
        """Return the file's bytes with this text in place of its own.

        A browser ends all lines alike, so each line gets back the ending that it had. A new one gets the commonest.
        """
        old = _lines(self.content.decode("utf-8-sig"))
        new = [line for line, _ in _lines(text)]
        usual = Counter(ending for _, ending in old if ending).most_common(1)
        endings = [usual[0][0] if usual else "\n"] * len(new)
        for kind, start, end, new_start, new_end in Levenshtein.opcodes([line for line, _ in old], new).as_list():
            if kind in ("equal", "replace"):
                for at, (_, ending) in zip(range(new_start, new_end), old[start:end], strict=False):
                    endings[at] = ending or endings[at]
        body = "".join(line + ending for line, ending in zip(new, [*endings[:-1], ""], strict=True))
        mark = BOM_UTF8 if self.content.startswith(BOM_UTF8) else b""
        return mark + body.encode()


def _lines(text: str) -> list[tuple[str, str]]:
    """Return each line with its ending. The last has none, and may be empty."""
    lines = _LINE.findall(text)
    # After a last line with no ending, the pattern matches once more, on nothing.
    if len(lines) > 1 and not lines[-2][1]:
        return lines[:-1]
    return lines


def open_source(library: Library, file: str) -> EditedFile | None:
    """Open the file of a note, or one that could not be read as a note, so that it can be mended."""
    vault = library.vault
    known = {*(note.file for note in vault.notes.values()), *(problem.file for problem in vault.problems)}
    place = library.place_of(file) if file in known and NOTE_SUFFIX.search(file) else None
    if not place or place.resolve() != place or not place.is_file():
        return None
    try:
        with place.open("rb") as stream:
            content = stream.read(MAX_NOTE_BYTES + 1)
    except OSError as error:
        raise AskmeError(f"Cannot read {file}: {error.strerror}.") from error
    is_utf8 = content.decode(errors="ignore").encode() == content
    if len(content) > MAX_NOTE_BYTES or b"\0" in content or not is_utf8:
        raise AskmeError(
            f"{file} is not UTF-8 text of at most {MAX_NOTE_BYTES // 1_000_000} MB, so it cannot be edited here."
        )
    return EditedFile(file, content)


class UnconfirmedError(AskmeError):
    """A save that may show more than the owner means. It goes through once they have agreed to these very words."""


def save(library: Library, file: str, stamp: str, text: str, invites: Sequence[Invite] = (), agreed: str = "") -> bool:
    """Save an edit. Return False if the file already reads so, as after a second click.

    `stamp` is the file's from when the editor opened it. `agreed` is the text of an UnconfirmedError that the owner has
    said yes to.
    """
    with library.writing():
        library.refresh()
        source = open_source(library, file)
        if not source:
            raise ConflictError(f"{file} has been moved or deleted since you opened it. Nothing was saved.")
        content = source.edited(text)
        if content == source.content:
            return False
        try:
            content = _unlinked_if_reworded(library, file, content)
            note = library.parse(file, content)
        except UnreadableError as error:
            raise AskmeError(f"Nothing was saved, because it could not be read as a note: {error}.") from error
        question = _to_confirm(library, note, invites)
        # Read again, as the parse takes time in which another program may write.
        if source.stamp != stamp or open_source(library, file) != source:
            raise ConflictError(f"{file} has changed since you opened it. Nothing was saved.")
        if question and question != agreed:
            raise UnconfirmedError(question)
        change_files(library, {library.place_of(file): content})
    library.refresh()
    return True


def _unlinked_if_reworded(library: Library, file: str, content: bytes) -> bytes:
    """Return a note's new content, without `copied_from` if its words were edited.

    A copy shows only while its source has the same words, so with that key no visitor could read the edited note.
    """
    note = library.parse(file, content)
    before = library.vault.notes.get(note.path)
    if not before or not note.meta.copied_from:
        return content
    old_words = [block.text for block in before.blocks]
    new_words = [block.text for block in note.blocks]
    if old_words == new_words:
        return content
    return _COPIED_FROM.sub(b"", content, count=1)


def _to_confirm(library: Library, note: Note, invites: Sequence[Invite]) -> str:
    """Return what the owner is to be asked before this note is saved, if anything."""
    sentences = []
    names = gaining(library.wall, library.wall_with(note), note.path, invites)
    if names:
        sentences.append(f"Saving opens this note, or a part that was private, to {in_words(names)}.")
    before = library.vault.notes.get(note.path)
    # Warn of each private part that is newly in doubt, such as one whose end is unclear.
    known = {part.doubt for part in before.parts} if before else set()
    sentences += [part.warning for part in note.parts if part.doubt and part.doubt not in known]
    return " ".join(sentences)
