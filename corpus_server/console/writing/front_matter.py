"""Changing who reads a note, in its front matter."""

import re
from collections.abc import Sequence

from corpus_server.access.roles import PUBLIC
from corpus_server.console.writing.new_note import readers_keys
from corpus_server.corpus.note import Note, UnreadableError
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library

_FRONT_MATTER = re.compile(r"(?ms)\A\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?")
# A `published:` key that holds something other than yes or no, such as a date.
_PUBLISHED_ON = re.compile(r"(?im)^published[ \t]*:(?![ \t]*['\"]?(?:true|false|yes|no)\b)")
NO_ONE = "nobody"  # as a note's only role


def content_of(library: Library, note: Note) -> bytes:
    try:
        return library.place_of(note.file).read_bytes()
    except OSError as error:
        raise AskmeError(f"Cannot read {note.file}: {error.strerror}.") from error


def as_a_draft(library: Library, note: Note) -> bytes:
    """Return a note's content with the mark that hides it from everyone."""
    content = _with_keys(library, note, readers_keys(library, note.path, ()), ("draft", "published"))
    changed = _with_same_words(library, note, content)
    if not changed or not changed.meta.hidden_by:
        raise AskmeError(f"{note.file} cannot be made a draft here, so it is still live. Edit or delete that file.")
    return content


def with_readers(library: Library, note: Note, roles: Sequence[str]) -> bytes:
    """Return a note's content with these as its only readers, whatever its folder's are. With none, it is shut."""
    keys = readers_keys(library, note.path, roles or [NO_ONE])
    # Patterns of the keys that are taken out.
    replaced = ["publish", "roles?", "draft"] if roles else ["publish", "roles?"]
    if _PUBLISHED_ON.search(content_of(library, note).decode(errors="replace")):
        if "published" in keys:
            raise AskmeError(f"{note.file} needs `published: false` for that, and has a date there. Edit it first.")
    elif PUBLIC not in roles or not note.meta.published:  # a generator's own `published: true` can stay
        replaced.append("published")
    content = _with_keys(library, note, keys, replaced)
    changed = _with_same_words(library, note, content)
    if not changed or not _names_as_readers(changed, roles):
        raise AskmeError(f"Who reads {note.file} cannot be set here. Change its front matter in the editor.")
    return content


def _names_as_readers(note: Note, roles: Sequence[str]) -> bool:
    if not roles:
        return note.meta.roles == (NO_ONE,)
    if note.meta.hidden_by:
        return False
    if PUBLIC in roles:
        return note.meta.roles is None and bool(note.meta.publish)
    return note.meta.roles == tuple(roles)


def _with_keys(library: Library, note: Note, keys: str, replaced: Sequence[str]) -> bytes:
    """Return a note's content with some lines of YAML in place of some keys, and every other byte as it was."""
    text = content_of(library, note).decode(errors="surrogateescape")
    byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(byte_order_mark)
    ending = "\r\n" if "\r\n" in text else "\n"
    keys = keys.replace("\n", ending)
    front = _FRONT_MATTER.match(text)
    if front:
        # A key goes with the indented lines and list items below it.
        others = re.sub(rf"(?im)^(?:{'|'.join(replaced)})[ \t]*:.*\n(?:[ \t-].*\n)*", "", front[1])
        text = text[: front.start(1)] + keys + others + text[front.end(1) :]
    else:
        text = f"---{ending}{keys}---{ending}{text}"
    return (byte_order_mark + text).encode(errors="surrogateescape")


def _with_same_words(library: Library, note: Note, content: bytes) -> Note | None:
    """Parse a note's new content. Return None if it is unreadable, is a data file, or has other words than before.

    The words change if YAML is put above front matter in TOML, which then becomes text.
    """
    try:
        changed = library.parse(note.file, content)
    except UnreadableError:
        return None
    is_same = [block.text for block in changed.blocks] == [block.text for block in note.blocks]
    return changed if is_same and not note.is_data else None
