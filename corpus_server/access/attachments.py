"""Which file a link means, which is the same for every reader, and whether some readers may have it."""

import posixpath
from collections.abc import Set

from corpus_server.access.globs import first_match
from corpus_server.access.roles import Role
from corpus_server.corpus.names import ancestors, with_ancestors
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.vault import Vault


def files_meant(vault: Vault, link: Link, note: Note) -> list[str]:
    """Return the files that a link may mean. If there are several, the link is ambiguous and none is served.

    A file at the very path that the link spells out wins. Next comes the only file of that name below the note's
    folder, if it lies in a folder for attachments. Otherwise every file of that name is returned.
    """
    found = vault.files_named(link, note)
    beside, from_the_top = _paths_spelled_out(link, note)
    places = (beside, from_the_top) if "/" in link.target else (beside,)
    for place in places:
        exact = [file for file in found if fold(file) == place]
        if exact:
            return exact[:1]
    below = [file for file in found if note.folder and file.startswith(f"{note.folder}/")]
    if len(below) == 1 and _is_for_attachments(vault, posixpath.dirname(below[0]), note):
        return below
    return found


def _is_for_attachments(vault: Vault, folder: str, note: Note) -> bool:
    """Return whether a folder lies beside a note, holds no notes, and is not named after another note."""
    is_anothers = folder in vault.note_folders or (folder in vault.notes and folder != note.path)
    return posixpath.dirname(folder) == note.folder and not is_anothers


def file_meant(vault: Vault, link: Link, note: Note) -> str | None:
    found = files_meant(vault, link, note)
    return found[0] if len(found) == 1 else None


class Attachments:
    def __init__(self, vault: Vault, role: Role, readable: Set[str]) -> None:
        """Decide on files for a role. `readable` are the paths of the notes that it can open."""
        self._vault = vault
        self._role = role
        self._open_folders = with_ancestors(path.rpartition("/")[0] for path in readable)

    def of(self, link: Link, note: Note) -> str | None:
        """Return the file that a link means, if this role may have it.

        A file that lies among hidden notes is given only if the link spells out its path, as in `diary/photo.png`.
        """
        file = file_meant(self._vault, link, note)
        if not file or file in self._vault.withheld_files or first_match(self._role.deny, file) is not None:
            return None
        is_spelled_out = "/" in link.target and fold(file) in _paths_spelled_out(link, note)
        if is_spelled_out or not self._is_among_hidden_notes(file):
            return file
        return None

    def _is_among_hidden_notes(self, file: str) -> bool:
        """Return whether the role reads no note in the nearest folder above a file that has notes."""
        above = [folder for folder in ancestors(file.rpartition("/")[0]) if folder in self._vault.note_folders]
        return bool(above) and above[-1] not in self._open_folders


def _paths_spelled_out(link: Link, note: Note) -> list[str]:
    """Return the folded paths that a link spells out: from its note's folder, and from the top."""
    paths = (posixpath.normpath(posixpath.join("/", folder, link.target)) for folder in (note.folder, ""))
    return [fold(path).lstrip("/") for path in paths]
