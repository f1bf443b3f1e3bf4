"""Which file a link means, for one set of readers."""

import posixpath
from collections.abc import Sequence, Set
from functools import cached_property

from corpus_server.access.globs import first_match
from corpus_server.access.roles import Role
from corpus_server.corpus.names import ancestors
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.vault import Vault


class Attachments:
    def __init__(self, vault: Vault, roles: Sequence[Role], readable: Set[str]) -> None:
        """`readable` are the paths of the notes that those roles can open."""
        self._vault = vault
        self._roles = roles
        self._readable = readable
        self._open_folders = {folder for path in readable for folder in ancestors(path.rpartition("/")[0])}

    def of(self, link: Link, note: Note) -> str | None:
        """A denied file that is the likeliest meaning is not passed over, or a namesake would get out in its place."""
        found = self._vault.files_named(link, note)
        if spelled_out := [file for file in found if "/" in link.target and _is_at(file, link, note)]:
            found = spelled_out
        else:
            found = [file for file in found if not self._among_hidden_notes(file)]
        best = min(
            found,
            key=lambda file: (
                not self.allows(file),
                *_distance(file, link, note),
                len(found) > 1 and file in self._used_by_others,
            ),
            default=None,
        )
        if not best or best in self._vault.withheld_files:
            return None
        return best if any(first_match(role.deny, best) is None for role in self._roles) else None

    def allows(self, file: str) -> bool:
        return any(first_match(role.allow, file) is not None for role in self._roles)

    @cached_property
    def _used_by_others(self) -> set[str | None]:
        """By notes that these roles cannot open."""
        hidden = (note for path, note in self._vault.notes.items() if path not in self._readable)
        return {nearest_file(self._vault, link, note) for note in hidden for link in note.links}

    def _among_hidden_notes(self, file: str) -> bool:
        """By the nearest folder above it that has notes."""
        above = [folder for folder in ancestors(file.rpartition("/")[0]) if folder in self._vault.note_folders]
        return bool(above) and above[-1] not in self._open_folders


def nearest_file(vault: Vault, link: Link, note: Note) -> str | None:
    return min(vault.files_named(link, note), key=lambda file: _distance(file, link, note), default=None)


def _distance(file: str, link: Link, note: Note) -> tuple[bool, int]:
    """Lower is likelier. Among equals the order is that of notes: the exact vault path first, and then the shortest."""
    shared = set(ancestors(file.rpartition("/")[0])) & set(ancestors(note.folder))
    return "/" in link.target and not _is_at(file, link, note), -len(shared)


def _is_at(file: str, link: Link, note: Note) -> bool:
    places = (posixpath.normpath(posixpath.join("/", folder, link.target)) for folder in ("", note.folder))
    return fold(f"/{file}") in map(fold, places)
