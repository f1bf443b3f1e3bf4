"""A checked draft as an answer, with a confidence that comes from the check and the search."""

from collections.abc import Sequence
from statistics import fmean

from corpus_server.agent.llm.draft import Draft
from corpus_server.agent.quoting.answer import SURE, nearest
from corpus_server.agent.turn import JUST_UNCERTAIN, UNCERTAIN_BELOW, Answer
from corpus_server.index.languages import analyse
from corpus_server.tools.results import WEAK, Excerpt, SearchResult, share

SUPPORT_SHARE = 0.6  # of the confidence; the rest is relevance, so that either alone leaves an answer uncertain
DOUBTED_SUPPORT = 0.3  # the sentence is not shown, but the model that wrote it wrote the others too
ENOUGH_OF_THE_QUESTION = 0.6
NEAREST_WORDS = "These are the nearest words in my notes:"


def worded_answer(draft: Draft, found: SearchResult) -> Answer:
    content, citations = draft.content, draft.citations.listed()
    if not citations and any(verdict.disclaims for verdict in draft.verdicts):
        return Answer(content, confidence=0.0, abstained=True, mode="model", nearest=nearest(found))
    confidence, unchecked = 1.0, any(verdict.unchecked for verdict in draft.verdicts)
    if claims := [verdict for verdict in draft.verdicts if verdict.claims and citations]:
        support = fmean(DOUBTED_SUPPORT if verdict.problem else verdict.support for verdict in claims)
        confidence = SUPPORT_SHARE * support + (1 - SUPPORT_SHARE) * _relevance(draft.citations.excerpts, found)
    return Answer(
        content,
        citations,
        min(round(confidence, 2), JUST_UNCERTAIN if unchecked else 1.0),
        mode="model",
        borrows=any(verdict.borrows and not verdict.problem for verdict in draft.verdicts),
        unchecked=unchecked,
        cut_short=draft.cut_short,
    )


def quotations_of(draft: Draft, found: SearchResult) -> Answer | None:
    content, citations = draft.only_quotations()
    if not citations.excerpts:
        return None
    if _relevance(citations.excerpts, found) >= SURE:
        return Answer(content, citations.listed(), UNCERTAIN_BELOW)
    return Answer(f"{NEAREST_WORDS}\n\n{content}", citations.listed(), JUST_UNCERTAIN)


def _relevance(cited: Sequence[Excerpt], found: SearchResult) -> float:
    """From 0 to 1: they hold the question's words, or the search took one of them for the answer."""
    terms = frozenset(t for e in cited for t in analyse(f"{e.title} {e.heading} {e.text}", e.language).split())
    by_words = share(found.terms, terms) / ENOUGH_OF_THE_QUESTION if found.terms else 1.0
    places = {(excerpt.path, excerpt.index) for excerpt in cited}
    odds = max((one.score for one in found.passages if (one.path, one.index) in places), default=0.0)
    return min(max(by_words, odds * found.strength / WEAK), 1.0)
