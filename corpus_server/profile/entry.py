"""A job, a course of study or a break, with the lines that it was read from."""

from typing import Literal

from msgspec import Struct

from corpus_server.profile.periods import Period

EntryKind = Literal["job", "education", "break"]
# How an entry is known: it was kept as data, the owner confirmed it, or it is a guess from a CV in prose.
Standing = Literal["structured", "confirmed", "proposed"]


class Entry(Struct, frozen=True):
    kind: EntryKind
    title: str
    employer: str  # or the school
    period: Period
    path: str
    blocks: tuple[int, ...]  # the note's blocks that it was read from
    details: tuple[int, ...] = ()  # the blocks that tell what was done there
    standing: Standing = "proposed"

    @property
    def name(self) -> str:
        return " at ".join(filter(None, [self.title, self.employer]))

    @property
    def is_known(self) -> bool:
        """Whether it is more than a guess, so that the server may word a sentence or work out a figure from it."""
        return self.standing != "proposed"
