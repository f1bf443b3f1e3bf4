"""A prepared answer as a file, an assistant or a model gives it, and its words as a reader sees them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from corpus_server.corpus.note import Note, UnreadableError
from corpus_server.library.library import Library
from corpus_server.prepared.locating import all_words, has_words, vocabulary_of, words_of
from corpus_server.prepared.store import MAX_QUESTIONS, Prepared

# Set by hand, not fitted.
MAX_QUOTE_CHARACTERS = 4000
MAX_QUESTION_CHARACTERS = 300
MAX_FIELDS = 8  # lines of a data file's note that one quotation may span
LEAST_ALIKE = 0.4  # the share of their words that a data file's fields and those lines have in common
Question = Annotated[str, Meta(max_length=MAX_QUESTION_CHARACTERS, pattern=r"\S")]
Questions = Annotated[tuple[Question, ...], Meta(min_length=1, max_length=2 * MAX_QUESTIONS)]


class Offered(Struct, frozen=True):
    """Some words of a note, copied exactly, and questions that those words answer."""

    quote: Annotated[str, Meta(max_length=MAX_QUOTE_CHARACTERS)]
    questions: Questions


def as_prepared(library: Library, note: Note, offered: Offered, only_view: str = "") -> Prepared | None:
    """Return an offered answer in the form to store, or None if its quotation is in no view of the note."""
    texts = [all_words(view) for view in (note, *dict(note.views).values())]
    for words in _readings(library, note, offered.quote):
        if any(has_words(text, words) for text in texts):
            questions = tuple(" ".join(question.split()) for question in offered.questions)
            borrowed = set(words_of(" ".join(questions)).split()) & vocabulary_of(note)
            return Prepared(note.path, offered.quote, words, questions, (), only_view, tuple(sorted(borrowed)))
    return None


def _readings(library: Library, note: Note, quote: str) -> Iterator[str]:
    """Yield the words that a quotation may stand for: as it is, as Markdown, and as fields of a data file."""
    yield words_of(quote)
    if not note.is_data:
        with suppress(UnreadableError):
            yield all_words(library.parse(note.file, f"\n{quote.strip()}\n".encode()))
        return
    with suppress(OSError):
        source = library.place_of(note.file).read_text(encoding="utf-8-sig", errors="replace")
        if has_words(words_of(source), words_of(quote)):
            yield _lines_made_from(quote, note)


def _lines_made_from(fields: str, note: Note) -> str:
    """Return the words of the note's lines that were made from some fields of its data file, or "" if none is alike.

    The note drops the fields' keys and reorders their values, so the run of lines with most words in common is taken.
    """
    wanted = Counter(words_of(fields).split())
    lines = [words_of(block.text) for block in note.blocks]
    every_run = []
    for size in range(1, MAX_FIELDS + 1):
        for start in range(len(lines)):
            every_run.append("".join(lines[start : start + size]))

    def likeness(run: str) -> float:
        words = Counter(run.split())
        return 2 * (words & wanted).total() / (words.total() + wanted.total())

    best = max(every_run, key=likeness, default="")
    return best if likeness(best) >= LEAST_ALIKE else ""
