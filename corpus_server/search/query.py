"""A question as weighted concepts."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus.text import fold
from corpus_server.index import languages
from corpus_server.index.languages import UNSPACED, WORD
from corpus_server.index.lexicon import Lexicon
from corpus_server.search.related import Related, related_terms
from corpus_server.search.usage import frequencies, frequency_of, is_filler

MAX_CONCEPTS = 48
MAX_ENGINE_CONCEPTS = 16
MAX_ENGINE_RELATIVES = 80
MAX_ENGINE_NOTES = 1000
CONTEXT_SHARE = 0.5
FILLER_SHARE = 0.25
PHRASE_WEIGHT = 2.5


class Concept(Struct, frozen=True, gc=False):
    """One word of a question, and the terms that stand for it. A set phrase has related terms alone."""

    word: str
    terms: tuple[str, ...]
    weight: float
    found: bool  # somewhere in the notes
    name: bool = False  # a name or jargon, for which no other word can stand in
    minor: bool = False  # adds to a match, but does not make one
    related: Related = ()


class Query(Struct, frozen=True):
    text: str
    concepts: tuple[Concept, ...]  # in the question's order

    @property
    def distinct(self) -> list[Concept]:
        return list({concept.terms or concept.word: concept for concept in self.concepts}.values())

    @property
    def rarest_first(self) -> list[Concept]:
        usable = (concept for concept in self.distinct if concept.found and not concept.minor)
        return sorted(usable, key=lambda concept: -concept.weight)


def telling_relatives(query: Query, lexicon: Lexicon) -> dict[str, float]:
    """The related terms that an engine is asked for, with their weights."""
    worth = {term: concept.weight * sureness for concept in query.distinct for term, sureness in concept.related}
    terms = sorted(worth, key=lambda term: -worth[term])[:MAX_ENGINE_RELATIVES]
    notes = accumulate(lexicon.note_counts[term] for term in terms)
    return {term: worth[term] for term, count in zip(terms, notes, strict=True) if count <= MAX_ENGINE_NOTES}


def telling_concepts(query: Query, lexicon: Lexicon) -> list[Concept]:
    """What an engine is asked for. The commonest words would only slow it, so the ranker alone weighs them."""
    chosen: list[Concept] = []
    notes = 0
    for concept in query.rarest_first[:MAX_ENGINE_CONCEPTS]:
        notes += sum(lexicon.note_counts[term] for term in concept.terms)
        if chosen and notes > MAX_ENGINE_NOTES:
            break
        chosen.append(concept)
    return chosen


def understand(text: str, lexicon: Lexicon, *, context: str = "", typing: bool = False) -> Query:
    """`context` counts for less than the question. While `typing`, the last word may be unfinished."""
    concepts = list(_concepts(text, lexicon, 1.0, typing))
    asked = {concept.terms for concept in concepts}
    concepts += (c for c in _concepts(context, lexicon, CONTEXT_SHARE, False) if c.terms not in asked and c.found)
    if len(concepts) > MAX_CONCEPTS:
        kept = set(sorted(concepts, key=lambda concept: -concept.weight)[:MAX_CONCEPTS])
        concepts = [concept for concept in dict.fromkeys(concepts) if concept in kept]
    asked_for = {term for concept in concepts for term in concept.terms}
    concepts = [replace(c, related=tuple(pair for pair in c.related if pair[0] not in asked_for)) for c in concepts]
    return Query(f"{text} {context}".strip(), tuple(concepts))


def _concepts(text: str, lexicon: Lexicon, share: float, typing: bool) -> Iterator[Concept]:
    matches = list(WORD.finditer(text.lower() if text.isupper() and " " in text.strip() else text))
    language = languages.detect((match[0] for match in matches), lexicon.languages)
    for match in matches:
        word = match[0]
        unfinished = typing and match.end() == len(text)
        if UNSPACED.match(word):
            yield from _unspaced_concepts(word, text, lexicon, share)
        elif unfinished or not languages.is_stop_word(word, language):
            opens_sentence = text[: match.start()].rstrip()[-1:] in ("", ".", "?", "!", "¿", ":")
            capital = word[0].isupper() and language != "de" and not opens_sentence
            yield _concept(word, language, lexicon, share, capital or word[1:] != word[1:].lower(), unfinished)
    if language == "en" and not typing:
        for phrase in map(" ".join, pairwise(languages.term(match[0], "en") for match in matches)):
            if related := related_terms(phrase, "en", lexicon):
                yield Concept(phrase, (), PHRASE_WEIGHT * share, False, related=related)


def _concept(word: str, language: str, lexicon: Lexicon, share: float, capital: bool, unfinished: bool) -> Concept:
    own = languages.term(word, language)
    spellings = dict.fromkeys([own, *(languages.term(word.capitalize(), code) for code in lexicon.languages)])
    terms = [term for term in spellings if term in lexicon.note_counts or term in lexicon.called]
    frequency = frequency_of(word, language)
    filler = not capital and is_filler(word, language)
    unusual = frequency < 3e-6 and not filler and not languages.in_dictionary(word, language)
    if unfinished:
        terms += lexicon.starting_with(fold(word))
    if not terms and word.isalpha() and not filler and (unusual or capital) and not frequency:
        terms = _corrections(word, language, lexicon)
    if not terms and not filler and not capital:
        terms = lexicon.parts_or_wholes(own)
    commonest = max(terms or [own], key=lambda term: lexicon.note_counts[term])
    weight = _weight(commonest, frequency, lexicon, capital) * share * (FILLER_SHARE if filler else 1)
    related = () if filler or unfinished or (capital and terms) else related_terms(commonest, language, lexicon)
    forms = tuple(dict.fromkeys(terms or [own]))
    return Concept(word, forms, weight, bool(terms), capital or unusual, related=related)


def _weight(term: str, frequency: float, lexicon: Lexicon, capital: bool = False) -> float:
    """Rare in these notes counts for less when the word is an everyday one."""
    zipf = math.log10(max(frequency, 1e-7)) + 9
    everyday = 1.0 if capital else min(max(1 - (zipf - 4) * 0.15, 0.25), 1)
    return lexicon.rarity(term, frequency) * everyday


def _corrections(word: str, language: str, lexicon: Lexicon) -> list[str]:
    if len(word) < 4:
        return []
    swaps = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(min(len(word), 30) - 1))
    swapped = [term for swap in swaps if (term := languages.term(swap, language)) in lexicon.note_counts]
    return swapped or (lexicon.spelled_like(languages.term(word, language)) if len(word) > 5 else [])


def _unspaced_concepts(run: str, text: str, lexicon: Lexicon, share: float) -> Iterator[Concept]:
    """Pairs of characters. Those that straddle two words count for little, and single ones for less."""
    language = "ja" if any("\u3041" <= character <= "\u30fc" for character in text) else "zh"
    known = frequencies(language)
    for piece in (*languages.pairs(run), *run):
        minor = len(piece) < min(len(run), 2)
        found = piece in lexicon.note_counts
        is_word = piece in known or len(run) <= 2
        kind = 0.3 if minor else 1 if is_word else 0.6 if found else 0.1
        weight = _weight(piece, known.get(piece, 0.0), lexicon) * kind * share / 2
        yield Concept(piece, (piece,), weight, found, minor=minor)
