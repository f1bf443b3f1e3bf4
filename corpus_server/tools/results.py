"""What the tools return."""

from collections.abc import Sequence, Set

from msgspec import Struct

from corpus_server.corpus.note import BlockKind

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
WEAK = 0.5  # below this strength, the notes are taken not to cover a question


class Ref(Struct, frozen=True):
    path: str
    title: str


class Line(Struct, frozen=True, omit_defaults=True):
    text: str
    anchor: str
    kind: BlockKind
    depth: int = 0
    lead_ins: tuple[str, ...] = ()  # what introduces the lists that it is in
    columns: str = ""  # the header of the table that it is a row of


class Excerpt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A passage, with all that is needed to cite it."""

    path: str
    title: str
    url: str
    index: int  # its place in the note
    lines: tuple[Line, ...]
    language: str
    heading: str = ""
    date: str = ""
    speaker: str = ""  # whose words they are, if not the owner's
    verbatim: bool = False
    post: bool = False  # it is from the writings, and so was true in its day
    score: float = 0.0  # its odds of holding the answer, against the likeliest passage

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


class Hit(Struct, frozen=True, omit_defaults=True):
    path: str
    title: str
    url: str
    snippet: str
    via: str | None = None  # the path of the note whose link led to this one
    related: bool = False  # it has no word of the query, and is near in meaning or by a link


class Term(Struct, frozen=True):
    """A word of the question, as the search understood it."""

    word: str
    forms: tuple[str, ...]
    weight: float
    found: bool
    name: bool


class Pick(Struct, frozen=True):
    """A sentence, item or row that may answer the question."""

    passage: int  # its place among the result's passages
    line: int
    start: int  # in that line's text
    end: int
    chance: float  # that it is the answer, if the notes have one


class WrittenAnswer(Struct, frozen=True):
    """The first passages are one that the owner wrote for a question."""

    passages: int  # how many
    chance: float  # that it was this question


class SearchResult(Struct, frozen=True, omit_defaults=True):
    hits: list[Hit]
    strength: float  # from 0 to 1: how likely it is that the notes cover the question
    notice: str | None = None
    passages: list[Excerpt] = []
    terms: list[Term] = []
    picks: list[Pick] = []  # likeliest first
    followed: bool = False  # the question was taken to keep to the page or the last answer
    written: WrittenAnswer | None = None


class ReadResult(Struct, frozen=True):
    path: str
    title: str
    url: str
    text: str
    date: str
    page: int
    pages: int
    passages: list[Excerpt]


class LinksResult(Struct, frozen=True):
    outgoing: list[Ref]
    backlinks: list[Ref]
    page: int
    pages: int


class GrepMatch(Struct, frozen=True):
    path: str
    line: int
    text: str


class GrepResult(Struct, frozen=True):
    matches: list[GrepMatch]
    total: int
    page: int
    pages: int


class FolderEntry(Struct, frozen=True):
    path: str
    notes: int


class NoteEntry(Struct, frozen=True):
    path: str
    title: str
    url: str
    date: str


class ListResult(Struct, frozen=True):
    path: str
    folders: list[FolderEntry]
    notes: list[NoteEntry]
    page: int
    pages: int


class MapResult(Struct, frozen=True):
    under: str
    total: int
    folders: list[FolderEntry]
    notes: list[NoteEntry]  # the most linked
    tags: dict[str, int]
    truncated: bool


class ResolveResult(Struct, frozen=True):
    notes: list[NoteEntry]


class Peeked(Struct, frozen=True):
    path: str
    title: str
    tags: list[str]
    headings: list[str]
    links: list[Ref]
    first_line: str


class PeekResult(Struct, frozen=True):
    notes: list[Peeked]
    missing: list[str]


def share(terms: Sequence[Term], present: Set[str]) -> float:
    """Return the share of a question's weight that is present, word for word."""
    total = sum(term.weight for term in terms)
    if not total:
        return 0.0
    return sum(term.weight for term in terms if not present.isdisjoint(term.forms)) / total
