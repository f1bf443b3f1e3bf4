"""A new note, written at the owner's request."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from itertools import count
from pathlib import Path

import yaml

from corpus_server.access.roles import PUBLIC
from corpus_server.corpus.names import last_name
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library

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
) -> str:
    """One that the owner typed or chose today."""
    title = " ".join(title.split())
    if not title or not text.strip():
        raise AskmeError("A note needs a title and some text.")
    if text.lstrip().startswith("---"):
        raise AskmeError("Leave the front matter out of the text: askme writes it.")
    fields = {"title": title, "date": date.today(), "aliases": list(aliases), "copied_from": copied_from}
    return write_file(library, folder, title, fields, text, roles)


def write_file(
    library: Library,
    folder: str,
    name: str,
    fields: Mapping[str, object],
    text: str,
    roles: Sequence[str],
    taken: Collection[str] = (),
) -> str:
    """The new note's path. With no roles it is a draft. No file is ever overwritten, and none is written twice."""
    notes = library.notes_folder.resolve()
    target = (notes / folder).resolve()
    if not target.is_relative_to(notes) or any(part.startswith(".") for part in target.relative_to(notes).parts):
        raise AskmeError(f"The folder for new notes, {folder}, lies outside the notes.")
    keys = yaml.safe_dump({key: value for key, value in fields.items() if value}, allow_unicode=True, sort_keys=False)
    readers = readers_keys(library, f"{target.relative_to(notes).as_posix()}/", roles)
    content = "\n".join(["---", keys + readers + "---", "", *text.strip().splitlines(), ""])
    name = " ".join(re.findall(r"[\w'-]+", name)).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip() or "Note"
    try:
        with library.writing():
            reserved = {f"{last_name(path)}.md" for path in taken if (notes / path).parent == target}
            return (
                _write_once(target, name, content.encode(), reserved).relative_to(notes).as_posix().removesuffix(".md")
            )
    except OSError as error:
        raise AskmeError(f"Cannot write a note in {target}: {error.strerror}.") from error


def readers_keys(library: Library, path: str, roles: Sequence[str]) -> str:
    """Lines of front matter. A site generator knows no roles, so it is told in its own way to leave the note out."""
    if PUBLIC in roles:
        return "publish: true\n"
    keys: dict[str, object] = {"roles": list(roles)} if roles else {"draft": True}
    if library.vault.layout.publisher_of(path):
        keys["published"] = False
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False)


def _write_once(folder: Path, name: str, content: bytes, reserved: set[str]) -> Path:
    """A form that is sent twice finds its own file, as the latest of that name."""
    folder.mkdir(parents=True, exist_ok=True)
    existing = {file.name.casefold(): file for file in (*folder.iterdir(), *(folder / one for one in reserved))}
    latest, file = None, folder / f"{name}.md"
    for number in count(2):
        if file.name.casefold() not in existing:
            break
        latest, file = existing[file.name.casefold()], folder / f"{name} {number}.md"
    if latest and latest.is_file() and latest.read_bytes() == content:
        return latest
    with file.open("xb") as stream:
        stream.write(content)
    return file
