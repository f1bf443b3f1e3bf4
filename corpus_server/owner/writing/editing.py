"""Changes to the owner's own files, which keep every byte that is not changed."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from corpus_server.access.roles import PUBLIC
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.owner.writing.new_note import readers_keys

_DRAFT = re.compile(r"(?m)^draft: true\r?\n(?:published: false\r?\n)?")


def replace_file(file: Path, content: bytes) -> None:
    """In one step, so that no reader finds half of it."""
    file = file.resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".askme-", dir=file.parent) as folder:
            (new := Path(folder, file.name)).write_bytes(content)
            if file.exists():
                shutil.copymode(file, new)
            new.replace(file)
    except OSError as error:
        raise AskmeError(f"Cannot write {file}: {error.strerror}.") from error


def set_keys(file: Path, values: Mapping[str, object]) -> None:
    """In a TOML file, with its comments kept."""
    try:
        document = tomlkit.parse(file.read_bytes().decode("utf-8-sig") if file.exists() else "")
    except (OSError, ValueError, TOMLKitError) as error:
        raise AskmeError(f"{file} cannot be read: {error}") from error
    for key, value in values.items():
        document[next((written for written in document if written.lower() == key), key)] = value
    replace_file(file, tomlkit.dumps(document).encode())


def publish(library: Library, draft: Note, roles: Sequence[str]) -> None:
    file = library.place_of(draft.file)
    text = file.read_bytes().decode()
    if not (mark := _DRAFT.search(text)):
        raise AskmeError(f"The line `draft: true` in {draft.file} has been edited. Set `roles` or `publish` there.")
    if draft.meta.roles is not None or draft.meta.publish:
        raise AskmeError(f"{draft.file} names its readers already. Take out `draft: true` there, or those lines.")
    keys = readers_keys(library, draft.path, roles).replace("\n", "\r\n" if "\r" in mark[0] else "\n")
    replace_file(file, (text[: mark.start()] + keys + text[mark.end() :]).encode())


def is_open_to(note: Note, roles: Sequence[str]) -> bool:
    is_as_asked = note.meta.publish if PUBLIC in roles else note.meta.roles == tuple(roles)
    return bool(is_as_asked) and not note.meta.hidden_by
