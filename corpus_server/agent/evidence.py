"""The passages of one turn, numbered as the model sees them, and the citations made from them."""

from collections.abc import Iterable
from html import escape

from corpus_server.agent import markers
from corpus_server.agent.turn import Citation, Shown, Trace
from corpus_server.corpus.text import sentences
from corpus_server.corpus.urls import with_fragment
from corpus_server.index.languages import analyse
from corpus_server.tools.results import Excerpt

MAX_QUOTE_CHARACTERS = 600
COST_OF_A_SENTENCE = 0.6  # in shared terms, for each one that a quotation takes in


class Evidence:
    def __init__(self, trace: Trace) -> None:
        self.passages: dict[int, Excerpt] = {}
        self._numbers: dict[tuple[str, str], int] = {}
        self._trace = trace
        self._batches: list[list[Excerpt]] = []

    def add(self, excerpts: Iterable[Excerpt]) -> list[int]:
        """The numbers of those that are new."""
        new = []
        self._batches.append(list(excerpts))
        for excerpt in self._batches[-1]:
            if (excerpt.path, excerpt.text) not in self._numbers:
                n = self._numbers[excerpt.path, excerpt.text] = len(self.passages) + 1
                self.passages[n] = excerpt
                self._trace.evidence.append(Shown(n, excerpt.path, excerpt.heading, excerpt.text))
                new.append(n)
        return new

    def freshest_first(self) -> list[Excerpt]:
        """For a context that cannot hold them all: what the model last asked for is what it lacked."""
        return [excerpt for batch in reversed(self._batches) for excerpt in batch]

    def number_of(self, excerpt: Excerpt) -> int:
        return self._numbers[excerpt.path, excerpt.text]

    def render(self, numbers: Iterable[int]) -> str:
        return "\n".join(as_tag(n, self.passages[n]) for n in numbers)


def as_tag(n: int, excerpt: Excerpt) -> str:
    attributes = {
        "n": str(n),
        "path": excerpt.path,
        "title": excerpt.title,
        "heading": excerpt.heading,
        "continues_list": " › ".join(excerpt.lines[0].lead_ins),
        "date": excerpt.date,
        "words_of": excerpt.speaker or "owner",
        "verbatim": "true" if excerpt.verbatim else "",
    }
    quoted = {name: escape(value, quote=False).replace('"', "&quot;") for name, value in attributes.items()}
    opening = " ".join(f'{name}="{value}"' for name, value in quoted.items() if value)
    return f"<passage {opening}>{escape(excerpt.text, quote=False)}</passage>"


def citation(n: int, excerpt: Excerpt, quote: str, anchor: str) -> Citation:
    return Citation(n, excerpt.path, excerpt.title, with_fragment(excerpt.url, anchor), quote, excerpt.speaker)


class Citations:
    """Renumbers a draft's markers from 1, in order of first use."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._claims: dict[int, list[str]] = {}

    def note(self, numbers: Iterable[int], sentence: str) -> None:
        for n in numbers:
            self._claims.setdefault(n, []).append(markers.without_markers(sentence))

    def renumber(self, sentence: str) -> str:
        self.note(markers.cited(sentence), sentence)
        order = list(self._claims)
        return markers.rewrite(sentence, lambda n: f"[{order.index(n) + 1}]")

    @property
    def excerpts(self) -> list[Excerpt]:
        return [self._evidence.passages[n] for n in self._claims]

    def listed(self) -> tuple[Citation, ...]:
        pairs = zip(self.excerpts, self._claims.values(), strict=True)
        return tuple(citation(n, excerpt, *_quote(excerpt, claims)) for n, (excerpt, claims) in enumerate(pairs, 1))


def _quote(excerpt: Excerpt, claims: list[str]) -> tuple[str, str]:
    """The shortest run of sentences that holds what the claims share with the passage, and its anchor."""
    wanted = set(analyse(" ".join(claims), excerpt.language).split())
    units = [
        (index, piece, wanted.intersection(analyse(piece, excerpt.language).split()))
        for index, line in enumerate(excerpt.lines)
        for piece in sentences(line.text, excerpt.language)
    ]
    best, span = -1.0, units[:1]
    for start in range(len(units)):
        shared: set[str] = set()
        size = 0
        for end in range(start, len(units)):
            shared |= units[end][2]
            size += len(units[end][1])
            if size > MAX_QUOTE_CHARACTERS and end > start:
                break
            if (worth := len(shared) - COST_OF_A_SENTENCE * (end - start)) > best:
                best, span = worth, units[start : end + 1]
    lines: dict[int, str] = {}
    for index, piece, _ in span:
        lines[index] = lines.get(index, "") + piece
    return "\n".join(text.strip() for text in lines.values()), excerpt.lines[span[0][0]].anchor
