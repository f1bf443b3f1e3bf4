"""How the owner's files are written: whole or not at all, and through the repository if there is one."""

import logging
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from filelock import Timeout

from corpus_server.access.scope import Audience
from corpus_server.corpus.names import NOTE_SUFFIX
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.versions import adds_what_is_not_shown
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.repository.clone import Clone
from corpus_server.repository.git import GitError

log = logging.getLogger(__name__)
Contents = Mapping[Path, bytes | None]  # None deletes the file


class NotPushedError(AskmeError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"Nothing was saved, because it cannot be pushed to your repository: {cause}.")


def change_files(library: Library, contents: Contents) -> None:
    """Replace or delete files. Those of a repository are pushed in one commit, or refused."""
    clone = library.clone
    with library.writing():
        pushed = {file: content for file, content in contents.items() if clone and _is_in(clone, file)}
        if clone and pushed:
            revealing_files = _too_revealing(library, clone, pushed)
            if revealing_files:
                name = revealing_files[0].name
                raise NotPushedError(
                    f"anyone may be able to read it, and the public page of {name} would not show all of this "
                    "(if it is private and askme cannot check that, set git_is_private)"
                )
            _push(library, clone, pushed)
        for file, content in contents.items():  # in their order, so that a rename writes before it deletes
            if file in pushed:
                continue
            if content is None:
                file.unlink(missing_ok=True)
            else:
                replace_file(file, content)


def add_notes(library: Library, notes: Mapping[str, bytes]) -> None:
    """Write new notes, by their paths. One that cannot or must not be pushed goes to the site's own folder."""
    clone = library.clone
    with library.writing():
        files = {library.notes_folder / f"{path}.md": content for path, content in notes.items()}
        if not clone:
            for file, content in files.items():
                create_file(file, content)
            return
        pushed = _push_what_may_be_pushed(library, clone, files) if library.live_settings.knows_notes_folder else []
        for file, path in zip(files, notes, strict=True):
            if file not in pushed:
                create_file(library.own_notes_folder / f"{path}.md", notes[path])


def _push_what_may_be_pushed(library: Library, clone: Clone, files: Mapping[Path, bytes]) -> list[Path]:
    """Push the new notes that give nothing away, and return their files. If the push fails, return none."""
    revealing_files = _too_revealing(library, clone, files)
    to_push = {file: content for file, content in files.items() if file not in revealing_files}
    try:
        if to_push:
            _push(library, clone, to_push)
    except AskmeError as error:
        log.warning("A new note is kept in %s. %s", library.own_notes_folder, error)
        return []
    return list(to_push)


def _is_in(clone: Clone, file: Path) -> bool:
    return file.resolve().is_relative_to(clone.git.files)


def _push(library: Library, clone: Clone, contents: Contents) -> None:
    named = {file.resolve().relative_to(clone.git.files).as_posix(): content for file, content in contents.items()}
    try:
        with clone.claimed(0):
            clone.commit(named, library.changing)
    except Timeout:
        raise NotPushedError("the running server follows it, so make this change in the console") from None
    except GitError as error:
        raise NotPushedError(error) from error


def _too_revealing(library: Library, clone: Clone, contents: Contents) -> list[Path]:
    """Return the notes that would give a reader of the repository more than the public page does."""
    revealing = [file for file, content in contents.items() if content and _reveals(library, file, content)]
    return revealing if revealing and clone.may_be_public() else []


def _reveals(library: Library, place: Path, content: bytes) -> bool:
    if not NOTE_SUFFIX.search(place.name):
        return False
    try:
        note = library.parse(place.relative_to(library.notes_folder).as_posix(), content)
    except UnreadableError:
        return True
    view = library.wall_with(note).view(note.path, Audience())
    before = place.read_bytes() if place.is_file() else b""
    return adds_what_is_not_shown(content, before, note, is_public=bool(view and not view.meta.unlisted))


def replace_file(file: Path, content: bytes, mode: int | None = None) -> None:
    """Replace a file in one step, so that no reader finds half of it. With no `mode`, it keeps its own."""
    _write(file.resolve(), content, replacing=True, mode=mode)


def create_file(file: Path, content: bytes) -> None:
    """Create a file in one step. No file is ever overwritten."""
    _write(file, content, replacing=False)


def _write(file: Path, content: bytes, *, replacing: bool, mode: int | None = None) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".askme-", dir=file.parent) as folder:
            new = Path(folder, file.name)
            with new.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())  # some file systems say only now that they are full
            if os.path.lexists(file) and not replacing:
                raise AskmeError(f"Cannot write {file}: there is a file there already.")
            if mode:
                new.chmod(mode)
            elif file.exists():
                shutil.copymode(file, new)
            new.replace(file)
    except OSError as error:
        raise AskmeError(f"Cannot write {file}: {error.strerror}.") from error
