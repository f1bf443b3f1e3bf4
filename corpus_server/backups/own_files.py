"""The notes and edits that exist only in the data folder, because they were never pushed to the repository."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from corpus_server.console.writing.saving import change_files, create_file
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.library.library import Library

# Two folders in the data folder.
NOTES = "notes"  # the site's own notes, which are served
UNPUSHED = "unpushed"  # edits that `repository/upgrade.py` set aside, which are not


class OwnFile(Struct, frozen=True):
    name: str  # under the data folder
    content: bytes

    @property
    def is_served(self) -> bool:
        return self.name.startswith(f"{NOTES}/")

    @property
    def file(self) -> str:
        """A note's path in the notes folder, or an unpushed edit's path in the repository."""
        return self.name.partition("/")[2]

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


def own_files(data: Path) -> Iterator[OwnFile]:
    for folder in (NOTES, UNPUSHED):
        for file in sorted((data / folder).rglob("*")):
            if file.is_file():
                yield OwnFile(file.relative_to(data).as_posix(), file.read_bytes())


def put_back(data: Path, own: OwnFile) -> None:
    """Write a file from a backup, unless it exists. An existing file is newer, and may hide more."""
    file = (data / own.name).resolve()
    if not any(file.is_relative_to(data.resolve() / folder) for folder in (NOTES, UNPUSHED)):
        raise AskmeError(f"The backup names a file outside the site's own notes: {own.name!r}.")
    if not file.exists():
        create_file(file, own.content)


def push(library: Library, data: Path, own: OwnFile) -> None:
    """Move one of the site's own notes into the repository."""
    with library.writing():
        place = library.notes_folder / own.file
        if place.exists() or not (own.is_served and library.live_settings.knows_notes_folder):
            raise ConflictError(f"{own.file} has no free place in the repository.")
        change_files(library, {place: own.content})
        (data / own.name).unlink()
    library.refresh()
