"""What a new site still lacks, and the owner's name."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER
from corpus_server.console.writing.site_settings import change_settings
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.whose import NOT_SURELY_YOURS
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library

MAX_NAME_CHARACTERS = 100
MAX_TAGLINE_CHARACTERS = 300


def is_unopened(library: Library) -> bool:
    """Return whether the public role allows nothing, which is how `init` leaves a site for the owner's own notes."""
    return not library.roles.current(PUBLIC).allow


def likely_name(library: Library) -> str:
    """Guess the owner's name. An imported CV is titled with it, and a blog's posts are signed with it."""
    everything = library.scope(OWNER)
    notes = everything.collection.notes.values()
    cvs = (note.title for note in notes if note.meta.imported and "CV" in note.meta.aliases and " " in note.title)
    name = next((note.meta.person for note in notes if note.meta.imported and note.meta.person), "") or next(cvs, "")
    authors = Counter(note.meta.author for note in notes if note.meta.author and not note.meta.source)
    # An author counts only with more than half of all the notes.
    signed = (author for author, count in authors.most_common(1) if count * 2 > len(notes))
    if name.isupper():
        name = name.title()
    return everything.owner_name or name or next(signed, "")


def introduce(
    library: Library, settings_file: Path | None, name: str, tagline: str, more: Mapping[str, object] | None = None
) -> None:
    """Set the owner's name and tagline, and with them any `more` settings."""
    name = " ".join(name.split())
    tagline = " ".join(tagline.split())
    if not name:
        raise AskmeError("Give your name. Answers are given in it.")
    if len(name) > MAX_NAME_CHARACTERS or len(tagline) > MAX_TAGLINE_CHARACTERS:
        limits = f"{MAX_NAME_CHARACTERS} characters, and the line under it {MAX_TAGLINE_CHARACTERS}"
        raise AskmeError(f"A name may have {limits}.")
    change_settings(library, settings_file, {"name": name, "tagline": tagline, **(more or {})})


def cvs_in_doubt(library: Library) -> list[Note]:
    """Return the CV data files that may be another's, and those that the owner has been asked about."""
    data = (note for note in library.vault.notes.values() if note.tells_whose_it_is)
    answered = library.settings.cv_files
    return [note for note in data if note.path in answered or note.meta.hidden_because.startswith(NOT_SURELY_YOURS)]


def say_whose(library: Library, settings_file: Path | None, path: str, *, is_own: bool) -> None:
    """Record the owner's answer to whether a CV data file is their own."""
    if path not in [note.path for note in cvs_in_doubt(library)]:
        raise AskmeError(f"There is no CV file in doubt at {path}.")
    change_settings(library, settings_file, {"cv_files": library.settings.cv_files | {path: is_own}})
