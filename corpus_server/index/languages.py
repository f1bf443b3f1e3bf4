"""Text to search terms, by the rules of its language."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import Stemmer
from simplemma.strategies import DictionaryLookupStrategy
from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

from corpus_server.corpus.text import fold

_WORD_CLASSES = tomllib.loads(Path(__file__).with_name("stop_words.toml").read_text(encoding="utf-8"))
STOP_WORDS: dict[str, frozenset[str]] = {
    code: frozenset(fold(" ".join(classes.values())).split()) for code, classes in _WORD_CLASSES.items()
}
_ANY_STOP_WORD = frozenset[str]().union(*STOP_WORDS.values())
_MAX_WORD_CHARACTERS = 60
_SAMPLED_WORDS = 30  # set by hand: enough to tell a language by
_NO_CACHE = 0
# Scripts written without spaces, or with long words: Thai, kana, Han and Hangul.
_UNSPACED_RANGES = "\u0e01-\u0e4e\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_LETTER = rf"[^\W_{_UNSPACED_RANGES}]"
_COMBINING_OR_INDIC = r"[\u0300-\u036f\u0900-\u0963\u0981-\u0dff]"
WORD = re.compile(
    rf"{_LETTER}+(?:{_COMBINING_OR_INDIC}+{_LETTER}*)*"  # letters or digits, with their marks, and then perhaps
    r"(?:\+\+(?![+a-z])"  # the end of C++
    r"|#(?<=\b[A-Za-z]#)"  # or of C#
    r"|['’]t\b)?"  # or of don't;
    rf"|[{_UNSPACED_RANGES}]+"  # or a run of an unspaced script;
    r"|\.(?<![\w.]\.)(?:NET|[Nn]et)\b"  # or .NET, but not in example.net
)
UNSPACED = re.compile(f"[{_UNSPACED_RANGES}]")
_SYMBOLS = str.maketrans({"+": "plus", "#": "sharp", ".": "dot", "'": "", "’": ""})
# "Go and see" or "Go home", where they open a sentence.
_GO_AS_VERB = re.compile(
    r"(?<![a-z,] )\bGo(?= (?:and [a-z]|(?:ahead|away|back|home|out|outside|through|into|see|get)\b))"
)
# "Ph.D", "B.Sc" or "U.S.A". A longer part, as in "J.Doe", is a word of its own.
_DOTTED_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]?\.){1,5}[A-Z][a-z]?\b")
_CYRILLIC = re.compile("[а-я]")
# English is held whole, for speed. The dictionaries of more inflected languages would take 100 MB each.
_english_lemmas = DictionaryLookupStrategy()
_lemmas = DictionaryLookupStrategy(LOW_MEMORY_DICTIONARY_FACTORY)
_dictionaries_and_stemmers_lock = threading.Lock()


def detect(words: Iterable[str], among: Iterable[str] = STOP_WORDS) -> str:
    """Return the language whose stop words occur most, with a head start for the first. Cyrillic is Russian."""
    text = " ".join(words).lower()
    seen = set(text.split())
    cyrillic = not text.isascii() and len(_CYRILLIC.findall(text)) * 2 > len(text)
    codes = list(among) or ["en"]
    if cyrillic and "ru" in codes:
        return "ru"
    # The first gets a head start, since names bring in stray words such as "de la" and "van der".
    # It grows with the text, from one word to five; set by hand.
    head_start = 1 + min(len(seen) // 6, 4)
    seen &= _ANY_STOP_WORD
    scores = {code: len(seen & STOP_WORDS[code]) for code in codes}
    scores[codes[0]] += head_start
    return max(codes, key=scores.__getitem__)


def reads_as_english(words: Sequence[str]) -> bool:
    """Return whether text in which `detect` found no other language is English: at least half its words must be.

    Names and acronyms do not count.
    """
    telling = [word for word in words if word.isalpha() and not word[0].isupper()][:_SAMPLED_WORDS]
    known = sum(word in STOP_WORDS["en"] or in_dictionary(word, "en") for word in telling)
    return known * 2 >= len(telling)


def is_stop_word(word: str, language: str) -> bool:
    """Return whether a word says nothing by itself. In capitals, one such as IT or WHO is a name."""
    folded = fold(word).replace("’", "'")
    return (folded in STOP_WORDS[language] or folded.endswith("n't")) and not (word.isupper() and len(word) > 1)


@lru_cache(maxsize=5000)
def in_dictionary(word: str, language: str) -> bool:
    return lemma(word.lower(), language) is not None


def lemma(word: str, language: str) -> str | None:
    dictionary = _english_lemmas if language == "en" else _lemmas
    code = "nb" if language == "no" else language
    with _dictionaries_and_stemmers_lock:
        return dictionary.get_lemma(word, code)


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, _NO_CACHE)


@lru_cache(maxsize=5000)
def term(word: str, language: str) -> str:
    """Return a word as it is indexed. The dictionary makes `built` into `build`, and the stemmer does the rest."""
    if word == "Go":  # the programming language, which the verb would drown
        return "golang"
    word = unicodedata.normalize("NFKC", word).lower()[:_MAX_WORD_CHARACTERS]
    if not word.isalpha():
        return _without_accents(word.translate(_SYMBOLS)).replace(" ", "")
    base = (lemma(word, language) or "").lower()
    base = base if base.isalpha() and len(word) > 2 else word
    with _dictionaries_and_stemmers_lock:
        return _without_accents(_stemmer(language).stemWord(base))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(word))))


def pairs(run: str) -> list[str]:
    """Return each two characters that follow each other, which stand in for words in an unspaced script."""
    return [run[index : index + 2] for index in range(len(run) - 1)]


@lru_cache(maxsize=20_000)
def word_terms(word: str, language: str) -> str:
    """Return the terms of one word, joined by spaces: none for a stop word, and many for an unspaced run."""
    if UNSPACED.match(word):
        return " ".join([*pairs(word), *word])
    if is_stop_word(word, language):
        return ""
    return term(word, language)


def undotted(text: str) -> str:
    """Return a text with "PhD" for "Ph.D" and "US" for "U.S", so that either spelling finds the other."""
    return _DOTTED_ABBREVIATION.sub(lambda found: found[0].replace(".", ""), text)


def analyse(text: str, language: str) -> str:
    """Return the terms of a text, joined by spaces."""
    text = undotted(text)
    if "Go " in text:
        text = _GO_AS_VERB.sub("go", text)
    return " ".join(filter(None, [word_terms(word, language) for word in WORD.findall(text)]))
