"""A checked draft as an answer, with a confidence that rests on the check and on the passages finally cited."""

from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from corpus_server.agent import markers
from corpus_server.agent.evidence import Citations, Evidence
from corpus_server.agent.llm.draft import Checked, Draft
from corpus_server.agent.llm.omissions import Remainder
from corpus_server.agent.llm.own_words import own_words
from corpus_server.agent.quoting.answer import SURE, nearest, quoted
from corpus_server.agent.turn import JUST_UNCERTAIN, UNCERTAIN_BELOW, Answer
from corpus_server.index.languages import analyse
from corpus_server.tools.results import Excerpt, SearchResult, share

# Set by hand, not fitted.
SUPPORT_SHARE = 0.6  # of the confidence; the rest is relevance, so that either alone leaves an answer uncertain
DOUBTED_SUPPORT = 0.3  # for a failed sentence: it is not shown, but the model that wrote it wrote the others too
ENOUGH_OF_THE_QUESTION = 0.6  # passages with this share of the question's weight are fully relevant
NEAREST_WORDS = "These are the nearest words in my notes:"


def as_pieces(sentences: Sequence[Checked], citations: Citations) -> list[str]:
    """Return each sentence as it is shown, with its markers numbered in order of first use."""
    pieces = []
    uncited: list[str] = []  # sentences with no marker, which the next citation's quotation should cover too
    for sentence in sentences:
        written = sentence.statement.written
        pieces.append(citations.renumber(written))
        if not sentence.statement.is_cited:
            uncited.append(written)
        elif uncited:
            citations.note(markers.cited(written), " ".join(uncited))
            uncited = []
    return pieces


class Outcome(Struct, frozen=True):
    evidence: Evidence
    question: str
    found: SearchResult
    is_small_talk: bool

    def worded(self, left: Remainder, *, cut_short: bool) -> tuple[Answer, list[str]]:
        """Return the answer, and its content in pieces. The owner's words follow it for whatever was left out."""
        citations = Citations(self.evidence)
        pieces = as_pieces(left.kept, citations)
        listed = list(citations.listed())
        cited = citations.excerpts
        for quotation in own_words(left.lost, left.kept, self.evidence.passages, self.question):
            listed.append(quotation.cite(len(listed) + 1))
            cited.append(quotation.excerpt)
            breaks = "" if pieces[-1].endswith("\n\n") else "\n\n"
            pieces.append(breaks + quotation.markdown(len(listed)))
        content = "".join(pieces).strip()
        if not listed and not self.is_small_talk:
            return Answer(content, confidence=0.0, abstained=True, mode="model", nearest=nearest(self.found)), pieces
        unchecked = any(sentence.verdict.unchecked for sentence in left.kept)
        confidence = self._confidence(left, cited) if listed else 1.0
        if unchecked:
            confidence = min(confidence, JUST_UNCERTAIN)
        answer = Answer(
            content,
            tuple(listed),
            confidence,
            mode="model",
            borrows=any(sentence.verdict.borrows for sentence in left.kept),
            unchecked=unchecked,
            cut_short=cut_short,
        )
        return answer, pieces

    def quotations(self, draft: Draft) -> Answer | None:
        """Return the owner's sentences behind all that a draft cited, with none of the model's words."""
        chosen = own_words(draft.sentences, [], self.evidence.passages, self.question)
        if not chosen:
            return None
        if self._relevance([quotation.excerpt for quotation in chosen]) >= SURE:
            return quoted(chosen, UNCERTAIN_BELOW)
        return quoted(chosen, JUST_UNCERTAIN, NEAREST_WORDS)

    def _confidence(self, left: Remainder, cited: Sequence[Excerpt]) -> float:
        supports = [sentence.verdict.support for sentence in left.kept if sentence.statement.is_cited]
        supports += [DOUBTED_SUPPORT for sentence in left.lost if sentence.statement.is_cited]
        support = fmean(supports or [DOUBTED_SUPPORT])
        return round(SUPPORT_SHARE * support + (1 - SUPPORT_SHARE) * self._relevance(cited), 2)

    def _relevance(self, cited: Sequence[Excerpt]) -> float:
        """Return from 0 to 1 how relevant the cited passages are to the question.

        It is the higher of how much of the question's words they hold, and the best rating that a search gave any of
        them.
        """
        terms: set[str] = set()
        for excerpt in cited:
            terms.update(analyse(f"{excerpt.title} {excerpt.heading} {excerpt.text}", excerpt.language).split())
        by_words = share(self.found.terms, terms) / ENOUGH_OF_THE_QUESTION if self.found.terms else 1.0
        by_search = max(self.evidence.relevance.get((excerpt.path, excerpt.index), 0.0) for excerpt in cited)
        return min(max(by_words, by_search), 1.0)
