"""A note's terms, which both engines index and the ranker scores."""

import re
from itertools import accumulate

from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.index.languages import analyse, detect, reads_as_english

MAX_PASSAGES = 1 << 16  # an engine's row id holds the note's id above these bits
# How much of a note is read to tell its language. Set by hand.
SAMPLED_PASSAGES = 8
SAMPLED_CHARACTERS = 1500


class NoteTerms(Struct, frozen=True, array_like=True, gc=False):
    """One note as search terms. Each string but `language` is of terms, joined by spaces."""

    id: int
    language: str  # whose rules made the terms: English, where no other is known
    english: bool
    names: tuple[str, ...]  # title, file name and aliases
    about: str  # tags, description and author, and the headings of a note that has no passages
    body: str  # every passage, led by its heading; each term has a space on both sides
    ends: tuple[int, ...]  # where each passage ends in the body

    @property
    def labels(self) -> str:
        return " ".join((*self.names, self.about))

    def passage(self, index: int) -> str:
        if index >= len(self.ends):
            return ""
        start = self.ends[index - 1] if index > 0 else 0
        return self.body[start : self.ends[index]]

    def passages(self) -> list[str]:
        """Return each passage's terms. There is at least one, so that a note with only a title is found."""
        return [self.body[start:end] for start, end in zip((0, *self.ends), self.ends, strict=False)] or [""]


def note_terms(note: Note, note_id: int) -> NoteTerms:
    """Detect a note's language, and turn its names, labels and passages into terms."""
    texts = [f"{passage.heading}\n{note.text_of(passage)}" for passage in note.passages[:MAX_PASSAGES]]
    sample = re.findall(r"\w+", " ".join([note.title, *texts[:SAMPLED_PASSAGES]])[:SAMPLED_CHARACTERS])
    language = detect(sample)
    passages = [f" {analyse(text, language)} " for text in texts]
    # "Cape Fear (1962 film)" also goes by "Cape Fear".
    names = [note.title, re.sub(r"\s*\(.*\)$", "", note.title), *note.meta.aliases]
    if not note.name.endswith("index"):
        names.append(note.name)
    bare_headings = [] if texts else [heading.text for heading in note.headings]
    about = [*note.tags, note.meta.description, note.meta.author, *bare_headings]
    return NoteTerms(
        id=note_id,
        language=language,
        english=language == "en" and reads_as_english(sample),
        names=tuple(filter(None, dict.fromkeys(analyse(name, language) for name in names))),
        about=analyse(" ".join(about), language),
        body="".join(passages),
        ends=tuple(accumulate(map(len, passages))),
    )
