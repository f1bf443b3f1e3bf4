"""Whether cited passages bear a statement out."""

import re
from collections.abc import Sequence
from itertools import groupby

from corpus_server.agent.grounding import speech
from corpus_server.agent.grounding.facts import misplaced_fact, missing_fact
from corpus_server.agent.grounding.polarity import reversal
from corpus_server.agent.grounding.reading import Token
from corpus_server.agent.grounding.source import Source
from corpus_server.corpus.text import fold, sentences
from corpus_server.tools.results import Excerpt

MIN_SUPPORT = 0.33
LONG_CLAUSE_TERMS = 4
_QUOTING = re.compile(r"(?i)^(?:(?:as )?my notes? (?:says?|puts? it)|in my (?:own )?words|to quote my notes?)\W+")


def weigh(text: str, claim: Sequence[Token], source: Source) -> tuple[float, str]:
    """The share of a statement's content that its passages hold, and what is wrong with it, if anything."""
    share, thin = _shared_content(claim, source)
    problem = missing_fact(claim, source) or thin or reversal(claim, source) or misplaced_fact(claim, source)
    return round(share, 2), problem or _someone_elses_deed(text, claim, source)


def is_verbatim(text: str, excerpt: Excerpt) -> bool:
    def bare(words: str) -> str:
        return " ".join(re.findall(r"\d+(?:[.,]\d+)*|[^\W_]+|[$€£¥%+]", fold(words)))

    whole = [bare(piece) for line in excerpt.lines for piece in sentences(line.text, excerpt.language)]
    runs = (" ".join(whole[start : start + size]) for start in range(len(whole)) for size in range(1, 6))
    return bare(_QUOTING.sub("", text)) in runs


def _shared_content(claim: Sequence[Token], source: Source) -> tuple[float, str]:
    content = [t for t in claim if t.is_content and (t.term not in speech.courtesy_terms() or source.find(t.term))]
    held = {token.term: source.has_relative(token.term) for token in content}
    found = sum(held.values())
    share = found / len(held) if held else 0.0
    if found < min(2, len(held)) or share < MIN_SUPPORT:
        return share, "it shares too little content with its passages"
    for _, group in groupby(content, key=lambda token: token.clause):
        clause = {token.term for token in group}
        if len(clause) >= LONG_CLAUSE_TERMS and not any(held[term] for term in clause):
            return share, "one of its clauses shares no content with its passages"
    return share, ""


def _someone_elses_deed(text: str, claim: Sequence[Token], source: Source) -> str:
    """I ran the rollout, where the passage has Ingrid ran the rollout."""
    if not text.startswith("I ") or len(claim) < 2 or claim[0].term in speech.courtesy_terms():
        return ""
    doers = []
    for sentence in source.sentences.values():
        for index, token in enumerate(sentence):
            if token.text == claim[0].text and claim[1].term in (other.term for other in sentence[index:]):
                subject = sentence[index - 1] if index and sentence[index - 1].clause == token.clause else None
                doers.append(subject if subject and subject.kind == "name" and not token.after_i else None)
    labelled = any(place.label for doer in doers if doer for place in source.find(doer.term))
    return f"its passages say that of {doers[0].text}" if doers and doers[0] and all(doers) and not labelled else ""
