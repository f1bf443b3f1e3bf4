"""An imported file's documents, as draft notes."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePath

from msgspec import Struct

from corpus_server.console.writing.new_note import free_path, note_content
from corpus_server.console.writing.saving import add_notes
from corpus_server.corpus.cv_data.writing import fields_of
from corpus_server.corpus.note import MAX_NOTE_BYTES, Note
from corpus_server.corpus.syntax.shield import FENCE
from corpus_server.corpus.text import slug
from corpus_server.errors import AskmeError
from corpus_server.importing.document import Contents, Document
from corpus_server.importing.headings import as_markdown, with_named_sections
from corpus_server.library.library import Library
from corpus_server.profile.vocabulary import section_of

DOCUMENTS_FOLDER = "imported"
FINGERPRINT_BYTES = 8
# A top heading. Fenced code is matched too, so that it is passed over.
_TITLE = re.compile(rf"(?m){FENCE}|^# (?P<title>.+)\n*")


class Imported(Struct, frozen=True):
    written: list[str]  # paths of notes
    known: list[str]  # those that an earlier import wrote


def write_drafts(library: Library, name: str, contents: Contents, folder: str | None = None) -> Imported:
    """Write each new document as a draft. Posts go among the writings, unless a folder is named."""
    with library.writing():
        settings = library.settings
        library.refresh()
        # By the fingerprint that each imported note has in its front matter.
        paths = {note.meta.imported: note.path for note in library.vault.notes.values()}
        result = Imported([], [])
        drafts: dict[str, bytes] = {}
        for document in contents.documents:
            body = document.markdown if document.record else with_named_sections(document.markdown)
            body = body or as_markdown(document.paragraphs)
            if len(body.encode()) > MAX_NOTE_BYTES:
                raise AskmeError(f"{name} holds a text past the limit of {MAX_NOTE_BYTES // 1_000_000} MB for a note.")
            identity = f"{document.post_id} {document.address}" if document.post_id else body
            fingerprint = _fingerprint(identity)
            known = paths.get(fingerprint) or _known_by_its_id(library, document, paths)
            if known:
                result.known.append(known)
                continue
            stem = PurePath(name).stem
            fields, body = _described(document, body, stem)
            usual_folder = settings.writings[0] if document.post_id and settings.writings else DOCUMENTS_FOLDER
            file_name = str(fields["title"]) if document.post_id else stem
            if _is_signed_by(document.author, settings.name or library.vault.layout.owner):
                fields.pop("author", None)
            fields["imported"] = fingerprint
            into = usual_folder if folder is None else folder
            path = paths[fingerprint] = free_path(library, into, file_name, drafts)
            drafts[path] = note_content(library, path.rpartition("/")[0], fields, body, ())
            result.written.append(path)
        add_notes(library, drafts)
        library.refresh()
    return result


def _fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=FINGERPRINT_BYTES).hexdigest()


def _known_by_its_id(library: Library, document: Document, paths: Mapping[str, str]) -> str:
    """Return the path of a post's note whose fingerprint is of its id alone, without its address.

    Two posts may share an id, so the title or the date must be the same too.
    """
    note = library.vault.notes.get(paths.get(_fingerprint(document.post_id), "")) if document.post_id else None
    if not note:
        return ""
    has_same_date = note.meta.date != "" and note.meta.date == document.date
    return note.path if note.title == document.title or has_same_date else ""


def _is_signed_by(author: str, owner: str) -> bool:
    """Return whether an author is the owner. A blog often knows Ada Lovelace as `ada` or `adalovelace`."""
    signed = "".join(slug(author).split("-"))
    names = slug(owner).split("-")
    return signed in (names[0], "".join(names))


def _described(document: Document, body: str, stem: str) -> tuple[dict[str, object], str]:
    """Return a document's front matter and its body.

    A single top heading is moved from the body to the title. A document with a section for jobs and another of a CV's
    sections gets the alias `CV`, so that the profile finds it.
    """
    if document.record:
        return fields_of(document.record), body
    titles = [] if document.post_id else [found["title"] for found in _TITLE.finditer(body) if found["title"]]
    title = document.title or stem
    if len(titles) == 1 and not section_of(titles[0]):
        # Take Markdown's escapes, stars and links out of the heading.
        title = re.sub(r"\\(.)|\*+|\[|\]\([^)]*\)", r"\1", titles[0])
        body = _TITLE.sub(lambda found: "" if found["title"] else found[0], body)
    sections = {section_of(line, is_heading=True) for line in body.splitlines() if line.startswith(("#", "**"))}
    is_cv = not document.post_id and "job" in sections and bool(sections - {"job", None})
    fields = {"title": title, "date": document.date, "author": document.author, "original": document.address}
    aliases = ["CV"] if is_cv else []
    return {**fields, "aliases": aliases}, body


def waiting(library: Library) -> list[Note]:
    """Return the imported drafts that the owner has yet to look at."""
    return [note for note in library.vault.notes.values() if note.meta.imported and note.meta.hidden_by == "draft"]
