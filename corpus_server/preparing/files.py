"""Prepared answers as JSON lines."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.scope import OWNER
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.prepared.locating import has_words, words_of
from corpus_server.prepared.offered import Offered, as_prepared
from corpus_server.prepared.store import Prepared, PreparedStore
from corpus_server.preparing.pending import path_now, views_of

MAX_FILE_BYTES = 50_000_000


class PreparedLine(Offered, frozen=True, omit_defaults=True):
    path: str
    approved: tuple[str, ...] = ()
    only_view: str = ""


class Loaded(Struct, frozen=True):
    stored: int
    skipped: dict[int, str]  # each line's number, and why


def load(library: Library, store: PreparedStore, file: Path) -> Loaded:
    """Store a file's answers, and report each line that was skipped with the reason."""
    answers: list[Prepared] = []
    skipped = {}
    for number, text in enumerate(_lines_of(file), 1):
        try:
            if text.strip():
                answers.append(_answer_in(library, text))
        except (msgspec.MsgspecError, AskmeError) as error:
            skipped[number] = str(error)
    notes = library.vault.notes
    # Each view that the file has answers for counts as prepared. An answer that names none is of the narrowest view.
    views_read = {(answer.path, answer.only_view or next(iter(views_of(notes[answer.path])))) for answer in answers}
    store.add(answers, list(views_read))
    return Loaded(len(answers), skipped)


def export(library: Library, store: PreparedStore) -> Iterator[PreparedLine]:
    for answer in store.all():
        yield PreparedLine(
            answer.quote, answer.questions, path_now(library, answer.path), answer.approved, answer.only_view
        )


def _lines_of(file: Path) -> list[str]:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise AskmeError(f"{file} is larger than {MAX_FILE_BYTES // 1_000_000} MB.")
    try:
        return file.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise AskmeError(f"{file} is not UTF-8 text.") from None


def _answer_in(library: Library, text: str) -> Prepared:
    """Return the answer in one line of a file. Raise if its note or its quotation cannot be found."""
    line = msgspec.json.decode(text, type=PreparedLine)
    note = library.scope(OWNER).collection.get(line.path)
    if not note:
        raise AskmeError(f"there is no note {line.path}")
    answer = as_prepared(library, note, line, line.only_view)
    if not answer and has_words(words_of(note.meta.description), words_of(line.quote)):
        raise AskmeError(f"“{line.quote:.80}” is the description of {note.path}, and only its text is quoted")
    if not answer:
        raise AskmeError(f"{note.path} does not have the words “{line.quote:.80}”")
    return replace(answer, approved=tuple(question for question in answer.questions if question in line.approved))
