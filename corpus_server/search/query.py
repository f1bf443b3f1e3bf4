"""A question as weighted concepts."""

from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from msgspec import Struct

from corpus_server.corpus.text import fold
from corpus_server.index import languages
from corpus_server.index.languages import UNSPACED, WORD
from corpus_server.index.lexicon import Lexicon
from corpus_server.search.acronyms import spelled_out
from corpus_server.search.filler import is_chinese_filler, is_filler
from corpus_server.search.spelling import corrected_terms, respelled

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
MAX_CONCEPTS = 48
MAX_ENGINE_CONCEPTS = 16  # the engine is SQLite or Meilisearch, which gives the candidates
MAX_ENGINE_NOTES = 1000  # that have the words which the engine is asked for, added up over those words
MAX_KIN = 6  # related terms that may stand in for a word which no note has
FILLER_SHARE = 0.25  # this and the next three: how much of its rarity a concept gets as its weight
# In a script without spaces, a word is found as a pair of characters, and each character is in two pairs.
PAIR_SHARE = 0.5
UNFOUND_PAIR_SHARE = 0.25
CHARACTER_SHARE = 0.15
MAX_RESPELLED_CHARACTERS = 300
COMPOUNDING = ("de", "nl", "sv", "da", "no")  # a Stahlrad is a Rad


class Concept(Struct, frozen=True, gc=False):
    """One word of a question, and the terms that stand for it."""

    word: str
    terms: tuple[str, ...]
    weight: float
    found: bool  # somewhere in the notes
    name: bool = False  # a name or jargon, for which no other word can stand in
    minor: bool = False  # one character of a longer unspaced run: it adds to a match, but does not make one


class Query(Struct, frozen=True, dict=True):
    text: str
    concepts: tuple[Concept, ...]  # in the question's order
    english: bool

    @property
    def is_nonsense(self) -> bool:
        """Whether all its words are names or jargon that no note has, so that nothing can be near it."""
        return bool(self.telling) and all(concept.name and not concept.found for concept in self.telling)

    @cached_property
    def distinct(self) -> list[Concept]:
        """The concepts, without repeats."""
        return list({concept.terms: concept for concept in self.concepts}.values())

    @cached_property
    def telling(self) -> list[Concept]:
        """The distinct concepts that can make a match. Filler is among them, though with little weight."""
        return [concept for concept in self.distinct if not concept.minor]

    @property
    def rarest_first(self) -> list[Concept]:
        return sorted((concept for concept in self.telling if concept.found), key=lambda concept: -concept.weight)

    def share_in(self, terms: Set[str]) -> float:
        """Return the share of the question's weight that these terms hold."""
        present = sum([concept.weight for concept in self.distinct if not terms.isdisjoint(concept.terms)])
        return present / self._weight if present else 0.0

    def share_of(self, concepts: Iterable[Concept]) -> float:
        """Return the share of the question's weight that some of its concepts hold."""
        terms: set[str] = set()
        for concept in concepts:
            terms.update(concept.terms)
        return self.share_in(terms)

    @cached_property
    def _weight(self) -> float:
        return sum(concept.weight for concept in self.distinct)


def telling_spellings(query: Query, lexicon: Lexicon) -> dict[tuple[str, ...], float]:
    """Return the terms to ask an engine for: a tuple for each of the question's rarest words, with that word's weight.

    The commonest words would only slow the engine, so the ranker alone weighs them.
    """
    chosen: dict[tuple[str, ...], float] = {}
    notes = 0
    for concept in query.rarest_first[:MAX_ENGINE_CONCEPTS]:
        notes += sum(lexicon.note_counts[term] for term in concept.terms)
        if chosen and notes > MAX_ENGINE_NOTES:
            break
        chosen[concept.terms] = concept.weight
    return chosen


def understand(text: str, lexicon: Lexicon, *, typing: bool = False) -> Query:
    """Turn a question into weighted concepts. While `typing`, the last word may be unfinished."""
    text = languages.undotted(text)
    english = _is_english(text, lexicon)
    if english and not typing and len(text) <= MAX_RESPELLED_CHARACTERS:
        text = WORD.sub(lambda word: spelled_out(respelled(word[0], lexicon), lexicon), text)
    concepts = list(_concepts(text, lexicon, typing))
    if len(concepts) > MAX_CONCEPTS:
        kept = set(sorted(concepts, key=lambda concept: -concept.weight)[:MAX_CONCEPTS])
        concepts = [concept for concept in dict.fromkeys(concepts) if concept in kept]
    return Query(text.strip(), tuple(concepts), english)


def _is_english(text: str, lexicon: Lexicon) -> bool:
    """Return whether a question is in English. Jargon from English notes counts, and so does a typo or two."""
    words = WORD.findall(text)
    if any(UNSPACED.match(word) for word in words) or languages.detect(words) != "en":
        return False
    if lexicon.languages == ["en"] and len(words) <= 2 and text.isascii():
        return True
    return languages.detect(words, lexicon.languages) == "en" and languages.reads_as_english(words)


def _concepts(text: str, lexicon: Lexicon, typing: bool) -> Iterator[Concept]:
    """Yield a concept for each word but the stop words, taking its capitals as a sign of whether it is a name."""
    is_shouted = text.isupper() and " " in text.strip()
    cased = text.lower() if is_shouted else text
    matches = list(WORD.finditer(cased))
    language = languages.detect((match[0] for match in matches), lexicon.languages)
    for match in matches:
        word = match[0]
        unfinished = typing and match.end() == len(text)
        if UNSPACED.match(word):
            yield from _unspaced_concepts(word, lexicon)
        elif unfinished or not languages.is_stop_word(word, language):
            opens_sentence = text[: match.start()].rstrip()[-1:] in ("", ".", "?", "!", "¿", ":")
            # German gives every noun a capital.
            has_own_capital = word[0].isupper() and language != "de" and not opens_sentence
            has_inner_capital = word[1:] != word[1:].lower()  # as in "iPhone" or "SQL"
            yield _concept(word, language, lexicon, has_own_capital or has_inner_capital, unfinished)


def _concept(word: str, language: str, lexicon: Lexicon, cased_as_name: bool, unfinished: bool) -> Concept:
    """Find the notes' terms for one word, and weigh the word by the commonest of them.

    The word is looked up in each language of the notes. Failing that, a word that the dictionary lacks is tried as a
    typo. Last, related words may stand in for it, unless it is filler or cased as a name.
    """
    own_term = languages.term(word, language)
    spellings = dict.fromkeys([own_term, *(languages.term(word.capitalize(), code) for code in lexicon.languages)])
    terms = [term for term in spellings if term in lexicon.note_counts or term in lexicon.called]
    filler = not cased_as_name and is_filler(word, language)
    unusual = not filler and not languages.in_dictionary(word, language)
    if unfinished:
        terms += lexicon.starting_with(fold(word))
    if not terms and word.isalpha() and unusual:
        terms = corrected_terms(word, language, lexicon)
    if not terms and not filler and not cased_as_name:
        terms = _kin(own_term, language, lexicon)
    forms = tuple(dict.fromkeys(terms or [own_term]))
    share = FILLER_SHARE if filler else 1
    weight = min(map(lexicon.rarity, forms)) * share
    return Concept(word, forms, weight, found=bool(terms), name=cased_as_name or unusual)


def _kin(term: str, language: str, lexicon: Lexicon) -> list[str]:
    """Return the notes' words of the same root, and compounds, which a stemmer keeps apart."""
    compounds = lexicon.ending_in(term) if language in COMPOUNDING else []
    return [*lexicon.parts_or_wholes(term), *lexicon.same_root(term), *compounds][:MAX_KIN]


def _unspaced_concepts(run: str, lexicon: Lexicon) -> Iterator[Concept]:
    """Yield the pairs and single characters of text with no spaces, such as Chinese.

    A pair that no note has mostly straddles two words, so it counts for little.
    """
    for term in (*languages.pairs(run), *run):
        minor = len(term) == 1 and len(run) > 1
        found = term in lexicon.note_counts
        if minor:
            share = CHARACTER_SHARE
        elif found or len(run) <= 2:
            share = PAIR_SHARE
        else:
            share = UNFOUND_PAIR_SHARE
        if is_chinese_filler(term):
            share *= FILLER_SHARE
        yield Concept(term, (term,), lexicon.rarity(term) * share, found, minor=minor)
