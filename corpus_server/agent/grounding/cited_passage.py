"""The passages that a sentence cites, laid out for comparing."""

from collections import defaultdict
from collections.abc import Sequence

from corpus_server.agent.grounding.tokens import Token, read
from corpus_server.corpus.dates import spelled_date
from corpus_server.tools.results import Excerpt


class CitedPassage:
    """The words of some passages, with their titles, headings and dates, and the owner's name."""

    def __init__(self, excerpts: Sequence[Excerpt], owner: str = "") -> None:
        self.language = excerpts[0].language if excerpts else "en"
        self.tokens = list(read(owner, self.language))
        for excerpt in excerpts:
            self.tokens += read(_labels(excerpt), excerpt.language)
            self.tokens += read(excerpt.text, excerpt.language)
        self.capitalised = [token for token in self.tokens if token.text[0].isupper()]
        self._by_term: dict[str, list[Token]] = defaultdict(list)
        for token in self.tokens:
            self._by_term[token.term].append(token)

    def find(self, term: str) -> list[Token]:
        return self._by_term.get(term, [])


def _labels(excerpt: Excerpt) -> str:
    first = excerpt.lines[0]
    written = f"On {spelled_date(excerpt.date)}" if excerpt.date else ""
    labels = [excerpt.title, excerpt.heading, excerpt.speaker, *first.lead_ins, first.columns, written]
    return "\n".join(filter(None, labels))
