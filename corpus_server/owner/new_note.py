"""The one way that askme writes into the notes folder: a new note, at the owner's request."""

import re
import threading
from collections.abc import Sequence
from datetime import date
from itertools import count
from pathlib import Path

import yaml

from corpus_server.access.roles import PUBLIC
from corpus_server.errors import AskmeError

MAX_NAME_BYTES = 150
_writing = threading.Lock()


def write_note(
    notes: Path,
    folder: str,
    title: str,
    text: str,
    roles: Sequence[str],
    aliases: Sequence[str] = (),
    *,
    copied_from: str = "",
) -> str:
    """The new note's path. With no roles it is a draft. No file is ever overwritten, and none is written twice."""
    title = " ".join(title.split())
    if not title or not text.strip():
        raise AskmeError("A note needs a title and some text.")
    if text.lstrip().startswith("---"):
        raise AskmeError("Leave the front matter out of the text: askme writes it.")
    given = {"title": title, "date": date.today(), "aliases": list(aliases), "copied_from": copied_from}
    fields = {key: value for key, value in given.items() if value} | _seen_by(roles)
    body = "\n".join(text.strip().splitlines())
    content = f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)}---\n\n{body}\n"
    target = notes / folder
    if not target.resolve().is_relative_to(notes.resolve()):
        raise AskmeError(f"The folder for new notes, {folder}, lies outside the notes.")
    name = " ".join(re.findall(r"[\w'-]+", title)).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip() or "Note"
    try:
        with _writing:
            return _write_once(target, name, content.encode()).relative_to(notes).as_posix().removesuffix(".md")
    except OSError as error:
        raise AskmeError(f"Cannot write a note in {target}: {error.strerror}.") from error


def _seen_by(roles: Sequence[str]) -> dict[str, object]:
    if PUBLIC in roles:
        return {"publish": True}
    return {"roles": list(roles)} if roles else {"draft": True}


def _write_once(folder: Path, name: str, content: bytes) -> Path:
    """A form that is sent twice finds its own file, as the latest of that name."""
    folder.mkdir(parents=True, exist_ok=True)
    existing = {file.name.casefold(): file for file in folder.iterdir()}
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
