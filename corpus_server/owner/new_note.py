"""The one way that askme writes into the notes folder: a new note, at the owner's request."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import count
from pathlib import Path

import yaml

from corpus_server.access.roles import PUBLIC
from corpus_server.errors import AskmeError

MAX_NAME_BYTES = 150


def write_note(
    notes: Path, folder: str, title: str, text: str, roles: Sequence[str], aliases: Sequence[str] = ()
) -> str:
    """The new note's path. With no roles it is a draft. No file is ever overwritten."""
    title = " ".join(title.split())
    if not title or not text.strip():
        raise AskmeError("A note needs a title and some text.")
    if text.lstrip().startswith("---"):
        raise AskmeError("Leave the front matter out of the text: askme writes it.")
    seen_by = {"publish": True} if PUBLIC in roles else {"roles": list(roles)} if roles else {"draft": True}
    fields = {"title": title, "date": date.today(), **({"aliases": list(aliases)} if aliases else {}), **seen_by}
    body = "\n".join(text.strip().splitlines())
    content = f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)}---\n\n{body}\n"
    target = notes / folder
    if not target.resolve().is_relative_to(notes.resolve()):
        raise AskmeError(f"The folder for new notes, {folder}, lies outside the notes.")
    name = " ".join(re.findall(r"[\w'-]+", title)).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip() or "Note"
    try:
        target.mkdir(parents=True, exist_ok=True)
        taken = {file.name.casefold() for file in target.iterdir()}
        names = (f"{name}{f' {number}' if number > 1 else ''}.md" for number in count(1))
        file = target / next(candidate for candidate in names if candidate.casefold() not in taken)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(content)
    except OSError as error:
        raise AskmeError(f"Cannot write a note in {target}: {error.strerror}.") from error
    return file.relative_to(notes).as_posix().removesuffix(".md")
