"""A picture that the owner uploads. It is stored without its metadata, since its folder may be published too."""

import hashlib
from pathlib import Path, PurePosixPath

from corpus_server.access.scope import Audience
from corpus_server.console.writing.saving import change_files, replace_file
from corpus_server.corpus.note import Note
from corpus_server.corpus.rendering.metadata import MAX_PICTURE_BYTES, as_a_clean_picture
from corpus_server.corpus.text import slug
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library

MAX_NAME_CHARACTERS = 40


def add_picture(library: Library, note: Note, name: str, content: bytes) -> str:
    """Put a picture beside a note, and return the Markdown that shows it. It is served only once a note shows it."""
    if library.clone and library.clone.may_be_public() and not library.wall.view(note.path, Audience()):
        raise AskmeError("Anyone may be able to read your repository, so a picture for a hidden note is not put in it.")
    file, clean = _named(name, content)
    change_files(library, {library.notes_folder / note.folder / file: clean})
    library.refresh()
    return f"![]({file})"


def add_photo(site_folder: Path, content: bytes) -> str:
    """Put the owner's photo beside the settings, and return its name."""
    file, clean = _named("photo", content)
    replace_file(site_folder / file, clean)
    return file


def _named(name: str, content: bytes) -> tuple[str, bytes]:
    """Return a file name that no other picture has, and the clean content."""
    if len(content) > MAX_PICTURE_BYTES:
        raise AskmeError(f"A picture may have {MAX_PICTURE_BYTES // 1_000_000} MB at most.")
    ending, clean = as_a_clean_picture(content)
    words = slug(PurePosixPath(name).stem)[:MAX_NAME_CHARACTERS] or "picture"
    return f"{words}-{hashlib.sha256(clean).hexdigest()[:8]}.{ending}", clean
