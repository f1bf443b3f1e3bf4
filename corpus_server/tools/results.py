"""What the tools return."""

from msgspec import Struct

from corpus_server.corpus.note import BlockKind


class Ref(Struct, frozen=True):
    path: str
    title: str


class Line(Struct, frozen=True, omit_defaults=True):
    text: str
    anchor: str
    kind: BlockKind
    depth: int = 0
    lead_ins: tuple[str, ...] = ()  # what introduces the lists that it is in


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
    score: float = 0.0  # its odds of holding the answer, against the likeliest passage

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


class Hit(Struct, frozen=True, omit_defaults=True):
    path: str
    title: str
    url: str
    snippet: str
    via: str | None = None


class Term(Struct, frozen=True):
    """A word of the question, as the search understood it. A set phrase has related terms alone."""

    word: str
    forms: tuple[str, ...]
    weight: float
    found: bool
    name: bool
    related: tuple[tuple[str, float], ...] = ()  # those that the passages hold, each with how sure it is


class SearchResult(Struct, frozen=True, omit_defaults=True):
    hits: list[Hit]
    strength: float  # from 0 to 1: how likely it is that the notes cover the question
    notice: str | None = None
    passages: list[Excerpt] = []
    terms: list[Term] = []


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


class Glimpse(Struct, frozen=True):
    path: str
    title: str
    tags: list[str]
    headings: list[str]
    links: list[Ref]
    first_line: str


class PeekResult(Struct, frozen=True):
    notes: list[Glimpse]
    missing: list[str]
