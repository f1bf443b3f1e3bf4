"""What a new site still lacks, and the owner's name."""

import os
from collections import Counter
from pathlib import Path

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER
from corpus_server.configuration import settings_in
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.whose import NOT_SURELY_YOURS
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.owner.writing.editing import with_keys
from corpus_server.owner.writing.saving import change_files, replace_file
from corpus_server.repository.git import files_folder
from corpus_server.settings import SETTINGS_FILE

MAX_NAME_CHARACTERS, MAX_TAGLINE_CHARACTERS = 100, 300


def is_unopened(library: Library) -> bool:
    """As `init` leaves a site for the owner's own notes."""
    return not library.roles.current(PUBLIC).allow


def likely_name(library: Library) -> str:
    """An imported CV is titled with it, and a blog's posts are signed with it."""
    everything = library.scope(OWNER)
    notes = everything.collection.notes.values()
    cvs = (note.title for note in notes if note.meta.imported and "CV" in note.meta.aliases and " " in note.title)
    name = next((note.meta.person for note in notes if note.meta.imported and note.meta.person), "") or next(cvs, "")
    authors = Counter(note.meta.author for note in notes if note.meta.author and not note.meta.source)
    signed = (author for author, count in authors.most_common(1) if count * 2 > len(notes))
    return everything.owner_name or (name.title() if name.isupper() else name) or next(signed, "")


def introduce(library: Library, settings_file: Path | None, name: str, tagline: str) -> None:
    name, tagline = " ".join(name.split()), " ".join(tagline.split())
    if not name:
        raise AskmeError("Give your name. Answers are given in it.")
    if len(name) > MAX_NAME_CHARACTERS or len(tagline) > MAX_TAGLINE_CHARACTERS:
        limits = f"{MAX_NAME_CHARACTERS} characters, and the line under it {MAX_TAGLINE_CHARACTERS}"
        raise AskmeError(f"A name may have {limits}.")
    if not settings_file or os.environ.keys() & {"ASKME_NAME", "ASKME_TAGLINE"}:
        raise AskmeError("This site's name is set where the server is started, so change it there.")
    named = {"name": name, "tagline": tagline}
    in_repository = files_folder(library.settings) / SETTINGS_FILE
    is_kept_there = library.settings.notes_git and in_repository.exists()
    is_kept_there = is_kept_there and not named.keys() & settings_in(settings_file.parent).keys()
    with library.writing():
        if is_kept_there:
            change_files(library, {in_repository: with_keys(in_repository, named)})
            return
        with library.changing(**named):
            replace_file(settings_file, with_keys(settings_file, named))


def cvs_in_doubt(library: Library) -> list[Note]:
    """Return the CV data files that may be another's, and those that the owner has been asked about."""
    data = (note for note in library.vault.notes.values() if note.is_data)
    answered = library.settings.cv_files
    return [note for note in data if note.path in answered or note.meta.hidden_because.startswith(NOT_SURELY_YOURS)]


def say_whose(library: Library, settings_file: Path | None, path: str, *, is_own: bool) -> None:
    if path not in [note.path for note in cvs_in_doubt(library)]:
        raise AskmeError(f"There is no CV file in doubt at {path}.")
    if not settings_file or "ASKME_CV_FILES" in os.environ:
        raise AskmeError("This site's settings are given where the server is started, so set `cv_files` there.")
    named = {"cv_files": library.settings.cv_files | {path: is_own}}
    with library.writing(), library.changing(**named):
        replace_file(settings_file, with_keys(settings_file, named))
