"""Changes to the owner's own files, which keep every byte that is not changed."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from corpus_server.access.roles import PUBLIC
from corpus_server.console.writing.deleting import keep_a_copy
from corpus_server.console.writing.new_note import readers_keys
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library

_DRAFT = re.compile(r"(?m)^draft: true\r?\n(?:published: false\r?\n)?")


def with_keys(file: Path, values: Mapping[str, object]) -> bytes:
    """Return a TOML file's content with these keys set, and its comments kept."""
    try:
        text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
        document = tomlkit.parse(text)
    except (OSError, ValueError, TOMLKitError) as error:
        raise AskmeError(f"{file} cannot be read: {error}") from error
    for key, value in values.items():
        key_as_written = next((written for written in document if written.lower() == key), key)
        document[key_as_written] = value
    return tomlkit.dumps(document).encode()


def published(library: Library, draft: Note, roles: Sequence[str], path: str = "") -> bytes:
    """Return a draft's content with keys that name its readers in place of `draft: true`.

    `path` is where it will be written, if that is not where the draft lies.
    """
    text = library.place_of(draft.file).read_bytes().decode()
    mark = _DRAFT.search(text)
    if not mark:
        raise AskmeError(f"The line `draft: true` in {draft.file} has been edited. Set `roles` or `publish` there.")
    if draft.meta.roles is not None or draft.meta.publish:
        raise AskmeError(f"{draft.file} names its readers already. Take out `draft: true` there, or those lines.")
    ending = "\r\n" if "\r" in mark[0] else "\n"
    keys = readers_keys(library, path or draft.path, roles).replace("\n", ending)
    return (text[: mark.start()] + keys + text[mark.end() :]).encode()


def in_place_of(library: Library, draft: Note, roles: Sequence[str], old: Sequence[Note]) -> dict[Path, bytes | None]:
    """Return the changes that publish a draft and delete some old notes, of which a copy is kept.

    The draft takes the path of the first old note that is Markdown, so that links to that path and denials of it still
    apply.
    """
    destination = next((note for note in old if not note.is_data), draft)
    content = published(library, draft, roles, destination.path)
    contents: dict[Path, bytes | None] = {library.place_of(destination.file): content}
    for note in old:
        keep_a_copy(library, note)
    for note in (draft, *old):
        contents.setdefault(library.place_of(note.file), None)
    return contents


def is_open_to(note: Note, roles: Sequence[str]) -> bool:
    """Return whether a note's front matter already names these roles as its readers, and nothing hides it."""
    is_as_asked = note.meta.publish if PUBLIC in roles else note.meta.roles == tuple(roles)
    return bool(is_as_asked) and not note.meta.hidden_by
