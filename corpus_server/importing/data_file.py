"""A CV that is kept as data somewhere else."""

from corpus_server.corpus.cv_data import bibtex, files, writing
from corpus_server.corpus.cv_data.record import Record
from corpus_server.corpus.note import MAX_NOTE_BYTES, UnreadableError
from corpus_server.corpus.parsing.parse import decode
from corpus_server.importing.document import Contents, Document, RefusedFileError

LEFT_OUT = "all that is not meant for display, such as a phone number, a street or referees"


def read(content: bytes, name: str) -> Contents:
    """Return a BibTeX, YAML, JSON or TOML file, or a Hugo Blox author page, as a CV."""
    if len(content) > MAX_NOTE_BYTES:
        raise RefusedFileError(f"it passes the limit of {MAX_NOTE_BYTES // 1_000_000} MB for data")
    try:
        text = decode(content)
        if name.lower().endswith(".bib"):
            return _with_sections(bibtex.record_of(text))
        if not name.lower().endswith(".md"):
            record, _ = files.read_record(name, text)
            return as_contents(record)
        page = files.read_author_page(text)
    except UnreadableError as error:
        raise RefusedFileError(str(error)) from error
    if not page:
        raise RefusedFileError("it is no author page of Hugo Blox. Put Markdown among the notes as it is")
    record, _, body = page
    return as_contents(record, body)


def _with_sections(record: Record) -> Contents:
    if not record.sections:
        raise RefusedFileError("it has no entry that can be read")
    return as_contents(record)


def as_contents(record: Record, above: str = "") -> Contents:
    """Return a CV's record as one document, with the Markdown `above` at its top. The record loses its photo."""
    record.photo = ""
    return Contents([Document(markdown=f"{above}\n\n{writing.markdown_of(record)}".strip(), record=record)], LEFT_OUT)
