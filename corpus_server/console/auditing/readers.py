"""Who can read a note: the roles, and the invites that are live."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from corpus_server.access.invites import Invite
from corpus_server.access.roles import PUBLIC, Roles
from corpus_server.access.scope import Audience, Wall
from corpus_server.corpus.note import Note

EVERYONE = "everyone"
MAX_NAMED = 8


class Reader(Struct, frozen=True):
    name: str  # for the owner
    audience: Audience


def every_reader(roles: Roles, invites: Iterable[Invite]) -> list[Reader]:
    readers = []
    for role in roles.by_name:
        name = EVERYONE if role == PUBLIC else role
        readers.append(Reader(name, Audience(role)))
    for invite in invites:
        if invite.state == "active":
            readers.append(Reader(f"the invite {invite.label or invite.id}", invite.audience))
    return readers


def readers_of(wall: Wall, path: str, invites: Iterable[Invite]) -> list[str]:
    """Return the names of all who can read a note. If everyone can, no one else is named."""
    if wall.view(path, Audience()):
        return [EVERYONE]
    return [reader.name for reader in every_reader(wall.roles, invites) if wall.view(path, reader.audience)]


def gaining(before: Wall, after: Wall, path: str, invites: Iterable[Invite]) -> list[str]:
    """Return the names of all to whom a change opens a note, or words of it that were closed to them."""
    whole = before.vault.notes.get(path)
    names = []
    for reader in every_reader(after.roles, invites):
        if _shows_more(whole, before.view(path, reader.audience), after.view(path, reader.audience)):
            names.append(reader.name)
    return names


def opened_by(before: Wall, after: Wall, invites: Iterable[Invite]) -> str:
    """Return in words what a move or a deletion would show to readers who could not read it, or nothing."""
    opened: dict[str, list[str]] = {}
    for reader in every_reader(after.roles, invites):
        old = before.scope(reader.audience).collection
        new = after.scope(reader.audience).collection
        gone = [note for path, note in old.pages.items() if path not in new.pages]
        shown = [file for file in new.files if file not in old.files]
        for path, note in new.pages.items():
            # A note at a new path shows nothing new if its lines were all in a note that has gone.
            earlier = [old.pages[path]] if path in old.pages else gone
            if note not in earlier and not any(_lines(note) <= _lines(other) for other in earlier):
                shown.append(note.file)
        for file in shown:
            opened.setdefault(file, []).append(reader.name)
    sentences = []
    for file, names in list(opened.items())[:MAX_NAMED]:
        whom = EVERYONE if EVERYONE in names else in_words(names)
        sentences.append(f"It opens {file}, or more of it, to {whom}.")
    return " ".join(sentences)


def _shows_more(whole: Note | None, old: Note | None, new: Note | None) -> bool:
    """Return whether a reader's `new` view of a note shows what their `old` view kept from them.

    `whole` is the note before the change, with its private parts. Lines that were just written do not count.
    """
    if not new:
        return False
    if not (whole and old) or (old.meta.unlisted and not new.meta.unlisted):
        return True
    return bool((_lines(whole) - _lines(old)) & _lines(new))


def _lines(note: Note) -> set[str]:
    text = "\n".join(block.text for block in note.blocks)
    return {line for line in text.split("\n") if line}


def in_words(names: Sequence[str]) -> str:
    """Return names as a list in a sentence."""
    if len(names) > MAX_NAMED:
        names = [*names[:MAX_NAMED], f"{len(names) - MAX_NAMED} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
