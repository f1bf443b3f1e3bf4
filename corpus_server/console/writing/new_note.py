"""A new note, written at the owner's request."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath

import yaml

from corpus_server.access.roles import PUBLIC
from corpus_server.console.writing.saving import add_notes
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library

MAX_NAME_BYTES = 150


def write_note(
    library: Library,
    folder: str,
    title: str,
    text: str,
    roles: Sequence[str],
    aliases: Sequence[str] = (),
    *,
    copied_from: str = "",
    invite_home: str = "",
) -> str:
    """Write a note that the owner typed or chose today, and return its path."""
    title = " ".join(title.split())
    if not title:
        raise AskmeError("A note needs a title and some text.")
    require_text(text)
    fields = {"title": title, "date": date.today(), "aliases": list(aliases), "copied_from": copied_from}
    return write_file(library, folder, title, fields | {"invite_home": invite_home}, text, roles)


def require_text(text: str) -> None:
    if not text.strip():
        raise AskmeError("A note needs a title and some text.")
    if text.lstrip().startswith("---"):
        raise AskmeError("Leave the front matter out of the text: askme writes it.")


def write_file(
    library: Library, folder: str, name: str, fields: Mapping[str, object], text: str, roles: Sequence[str]
) -> str:
    """Write a new note, and return its path.

    With no roles it is a draft. If a form is sent twice, the second call returns the note that the first wrote.
    """
    folder = within_notes(library, folder)
    content = note_content(library, folder, fields, text, roles)
    with library.writing():
        *used, free = _paths_up_to_a_free_one(library, folder, name)
        if used and _has_content(library, used[-1], content):
            return used[-1]
        return write_at(library, free, content)


def free_path(library: Library, folder: str, name: str, reserved: Collection[str]) -> str:
    return _paths_up_to_a_free_one(library, within_notes(library, folder), name, reserved)[-1]


def note_content(library: Library, folder: str, fields: Mapping[str, object], text: str, roles: Sequence[str]) -> bytes:
    keys = yaml.safe_dump({key: value for key, value in fields.items() if value}, allow_unicode=True, sort_keys=False)
    readers = readers_keys(library, f"{folder}/", roles)
    return "\n".join(["---", keys + readers + "---", "", *text.strip().splitlines(), ""]).encode()


def write_at(library: Library, path: str, content: bytes) -> str:
    """Write a note at a path, and return the path. No file is ever overwritten."""
    with library.writing():
        if not _has_content(library, path, content):
            add_notes(library, {path: content})
    return path


def readers_keys(library: Library, path: str, roles: Sequence[str]) -> str:
    """Return the lines of front matter that name a note's readers.

    A site generator knows no roles, so it is told in its own way to leave the note out.
    """
    if PUBLIC in roles:
        return "publish: true\n"
    keys: dict[str, object] = {"roles": list(roles)} if roles else {"draft": True}
    if library.vault.layout.publisher_of(path):
        keys["published"] = False
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False)


def within_notes(library: Library, folder: str) -> str:
    """Return a folder as a plain path under the notes folder. Raise if it leads outside, or has a dot folder in it."""
    notes = library.notes_folder.resolve()
    target = (notes / folder).resolve()
    if not target.is_relative_to(notes) or any(part.startswith(".") for part in target.relative_to(notes).parts):
        raise AskmeError(f"The folder for new notes, {folder}, lies outside the notes.")
    return target.relative_to(notes).as_posix()


def _paths_up_to_a_free_one(library: Library, folder: str, name: str, reserved: Collection[str] = ()) -> list[str]:
    """Return the paths `Name`, `Name 2`, `Name 3` and so on, as far as the first that is not taken."""
    name = " ".join(re.findall(r"[\w'-]+", name)).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip() or "Note"
    there = []
    for root in _roots(library):
        for file in (root / folder).glob("*"):
            there.append(PurePosixPath(folder, file.name))

    taken = {*(str(file).casefold() for file in there), *(f"{path}.md".casefold() for path in reserved)}
    paths = [str(PurePosixPath(folder, name))]
    while f"{paths[-1]}.md".casefold() in taken:
        paths.append(f"{paths[0]} {len(paths) + 1}")
    return paths


def _has_content(library: Library, path: str, content: bytes) -> bool:
    for root in _roots(library):
        with suppress(OSError):
            return (root / f"{path}.md").read_bytes() == content
    return False


def _roots(library: Library) -> tuple[Path, Path]:
    return library.notes_folder, library.own_notes_folder
