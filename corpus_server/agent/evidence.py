"""The passages of one turn, numbered as the model sees them, and the citations made from them."""

from collections.abc import Iterable, Mapping, Set
from html import escape
from itertools import chain
from typing import NamedTuple

from corpus_server.agent import markers
from corpus_server.agent.turn import Citation, Shown, Trace
from corpus_server.corpus.pieces import FRAGMENT_CHARACTERS
from corpus_server.corpus.text import sentences
from corpus_server.corpus.urls import with_fragment
from corpus_server.index.languages import analyse
from corpus_server.tools.results import WEAK, Excerpt, Line

# Set by hand, not fitted. `benchmarks/grounding.py` shows what a change does.
MAX_QUOTE_CHARACTERS = 600
MAX_OPENING_CHARACTERS = 240
COST_OF_A_SENTENCE = 0.6  # a further sentence is quoted only if it adds more than this many of the claim's terms


class Evidence:
    def __init__(self, trace: Trace, barred: Set[tuple[str, int]] = frozenset()) -> None:
        """Start with no passages.

        The `barred` ones get no number, so no model is shown them and nothing can cite them.
        """
        self.barred = barred
        self.passages: dict[int, Excerpt] = {}
        self._numbers: dict[tuple[str, str], int] = {}
        self.relevance: dict[tuple[str, int], float] = {}  # from 0 to 1, by a passage's note and place in it
        self._trace = trace
        self._batches: list[list[Excerpt]] = []

    def add(self, excerpts: Iterable[Excerpt]) -> list[int]:
        """Number passages that a model is shown whole, and return the numbers. A passage seen before keeps its own."""
        self._batches.append(self._allowed(excerpts))
        return list(dict.fromkeys(self._number(excerpt, excerpt.text) for excerpt in self._batches[-1]))

    def rate(self, found: Iterable[Excerpt], strength: float) -> None:
        """Note how likely a search found each passage to be its answer. The best rating of each counts."""
        for excerpt in found:
            place = (excerpt.path, excerpt.index)
            self.relevance[place] = max(self.relevance.get(place, 0.0), min(excerpt.score * strength / WEAK, 1.0))

    def add_openings(self, excerpts: Iterable[Excerpt]) -> list[int]:
        """Number passages of which a model is shown only the opening sentence, and return the numbers.

        A sentence that cites such a passage is still checked against the whole passage.
        """
        return [self._number(excerpt, _opening(excerpt)) for excerpt in self._allowed(excerpts)]

    def _allowed(self, excerpts: Iterable[Excerpt]) -> list[Excerpt]:
        return [excerpt for excerpt in excerpts if (excerpt.path, excerpt.index) not in self.barred]

    def _number(self, excerpt: Excerpt, shown: str) -> int:
        key = (excerpt.path, shown)
        if key not in self._numbers:
            n = self._numbers[key] = len(self.passages) + 1
            self.passages[n] = excerpt
            self._trace.evidence.append(Shown(n, excerpt.path, excerpt.heading, shown))
            self._trace.paths.add(excerpt.path)
        return self._numbers[key]

    def freshest_first(self) -> list[Excerpt]:
        """Return the passages, with those that were added last at the front.

        Where a context cannot hold them all, the model most needs what it last asked for.
        """
        return list(chain.from_iterable(reversed(self._batches)))

    def number_of(self, excerpt: Excerpt) -> int:
        return self._numbers[excerpt.path, excerpt.text]

    def render(self, numbers: Iterable[int]) -> str:
        return "\n".join(as_tag(number, self.passages[number]) for number in numbers)

    def render_openings(self, numbers: Iterable[int]) -> str:
        return "\n".join(as_opening_tag(number, self.passages[number]) for number in numbers)


def element(name: str, attributes: Mapping[str, str], text: str) -> str:
    """Return text as an element of a prompt, escaped so that nothing in it can end the element or begin another."""
    opening = name
    for key, value in attributes.items():
        if value:
            quoted = escape(value, quote=False).replace('"', "&quot;")
            opening += f' {key}="{quoted}"'
    return f"<{opening}>{escape(text, quote=False)}</{name}>"


def as_tag(n: int, excerpt: Excerpt) -> str:
    """Return a passage as the numbered `<passage>` element that a model reads."""
    first = excerpt.lines[0]
    attributes = {
        "n": str(n),
        "path": excerpt.path,
        "title": excerpt.title,
        "heading": excerpt.heading,
        "continues_list": " › ".join(first.lead_ins),
        "columns": first.columns,
        "date": excerpt.date,
        "words_of": excerpt.speaker or "owner",
        "verbatim": "true" if excerpt.verbatim else "",
    }
    return element("passage", attributes, "\n".join(map(_as_listed, excerpt.lines)))


def _as_listed(line: Line) -> str:
    """Return a line with the bullet and the indent that show where it stands in a list."""
    if line.kind == "item":
        return f"{'  ' * (line.depth - 1)}- {line.text}"
    return f"{'  ' * line.depth}{line.text}"


def as_opening_tag(n: int, excerpt: Excerpt) -> str:
    attributes = {"n": str(n), "path": excerpt.path, "title": excerpt.title, "date": excerpt.date}
    opening = _opening(excerpt)
    shown = opening if opening == excerpt.text else f"{opening} …"
    return element("passage", attributes, shown)


def _opening(excerpt: Excerpt) -> str:
    """Return a passage's first sentence of prose, passing over any address or caption.

    A long sentence gives nothing. It is not cut short, since half a sentence can say the opposite of the whole.
    """
    for line in excerpt.lines:
        is_prose = line.text.endswith(".") or len(line.text) >= FRAGMENT_CHARACTERS
        if line.kind == "text" and is_prose and not line.text.startswith("http"):
            first = sentences(line.text, excerpt.language)[0].strip()
            return first if len(first) <= MAX_OPENING_CHARACTERS else ""
    return ""


def citation(n: int, excerpt: Excerpt, quote: str, anchor: str) -> Citation:
    return Citation(n, excerpt.path, excerpt.title, with_fragment(excerpt.url, anchor), quote, excerpt.speaker)


class Citations:
    """Renumbers a draft's markers from 1, in order of first use."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._claims: dict[int, list[str]] = {}  # the sentences that cite each passage, by the passage's number

    def note(self, numbers: Iterable[int], sentence: str) -> None:
        """Record that a sentence rests on the passages with these numbers."""
        for number in numbers:
            self._claims.setdefault(number, []).append(markers.without_markers(sentence))

    def renumber(self, sentence: str) -> str:
        """Return a sentence with the markers that the visitor sees, and record what it cites."""
        self.note(markers.cited(sentence), sentence)
        order = list(self._claims)
        return markers.rewrite(sentence, lambda n: f"[{order.index(n) + 1}]")

    @property
    def excerpts(self) -> list[Excerpt]:
        return [self._evidence.passages[number] for number in self._claims]

    def listed(self) -> tuple[Citation, ...]:
        pairs = zip(self.excerpts, self._claims.values(), strict=True)
        return tuple(citation(n, excerpt, *_quote(excerpt, claims)) for n, (excerpt, claims) in enumerate(pairs, 1))


class _PassageSentence(NamedTuple):
    line: int
    text: str
    shared_terms: set[str]  # those that the claims have too


def _quote(excerpt: Excerpt, claims: list[str]) -> tuple[str, str]:
    """Return the shortest run of sentences that holds what the claims share with the passage, and its anchor."""
    wanted = set(analyse(" ".join(claims), excerpt.language).split())
    candidates = []
    for index, line in enumerate(excerpt.lines):
        for text in sentences(line.text, excerpt.language):
            terms = analyse(text, excerpt.language).split()
            candidates.append(_PassageSentence(index, text, wanted.intersection(terms)))
    best_worth = -1.0
    best_run = candidates[:1]
    for start in range(len(candidates)):
        shared: set[str] = set()
        size = 0
        for end in range(start, len(candidates)):
            shared |= candidates[end].shared_terms
            size += len(candidates[end].text)
            if size > MAX_QUOTE_CHARACTERS and end > start:
                break
            worth = len(shared) - COST_OF_A_SENTENCE * (end - start)
            if worth > best_worth:
                best_worth = worth
                best_run = candidates[start : end + 1]
    lines: dict[int, str] = {}
    for sentence in best_run:
        lines[sentence.line] = lines.get(sentence.line, "") + sentence.text
    return "\n".join(text.strip() for text in lines.values()), excerpt.lines[best_run[0].line].anchor
