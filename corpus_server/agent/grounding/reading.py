"""A text as the check reads it: words, names, numbers and addresses, in clauses, with what is negated."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Literal

import text_to_num
from msgspec import Struct

from corpus_server.corpus.text import fold, sentences
from corpus_server.search import languages
from corpus_server.search.languages import UNSPACED, WORD

Kind = Literal["word", "name", "number", "year", "address", "negator"]
NEGATION_REACH = 3  # content words

_ADDRESS = r"(?:https?://|www\.|mailto:)[^\s<>)\]]*[^\s<>)\].,;:!?'\"”]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\b[a-z0-9-]{2,63}\.(?:com|org|net|io|dev|xyz|app|example)\b(?:/[\w/-]*)?"
_NUMBER = r"(?P<currency>[$€£¥])?(?P<digits>\d+(?:[,.\u202f\xa0]\d+)*)(?:(?:st|nd|rd|th|s)\b|\s?(?P<scale>k|m|bn|thousand|million|billion|trillion)\b)?(?P<percent>\s?(?:%|per\s?cent\b))?"
_PAUSE = r"[;:()—–，；：]|,(?!\d)| --? "
_TOKEN = re.compile(
    rf"(?P<address>{_ADDRESS})|(?P<number>{_NUMBER})|(?P<pause>{_PAUSE})|(?P<word>{WORD.pattern})"
)
_SCALES = {
    "k": 10**3,
    "thousand": 10**3,
    "m": 10**6,
    "million": 10**6,
    "bn": 10**9,
    "billion": 10**9,
    "trillion": 10**12,
}
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_UNITS = {
    **{
        name: name
        for name in "second minute hour day week month year decade century millisecond percent".split()
    },
    **{name: name for name in (*_CURRENCIES.values(), "kronor", "mile", "foot", "kb", "mb", "gb", "tb")},
    **{
        "ms": "millisecond",
        "usd": "dollar",
        "eur": "euro",
        "gbp": "pound",
        "sek": "kronor",
        "km": "kilometre",
    },
    **{"kilometre": "kilometre", "kilometer": "kilometre", "metre": "metre", "meter": "metre"},
}
_SPELLED = {"en", "de", "es", "fr", "it", "nl", "pt", "da"}
_COUNTS = {"twice": "2", "dozen": "12", "thrice": "3"}
_JOINERS = frozenset(
    "and but while whereas although though because yet then which who so und aber y pero и но а".split()
)
_NEGATORS = frozenset(
    "not no never without none neither nor cannot nothing nobody nowhere zero"
    " nicht kein keine keinen keinem keiner nie niemals ohne sin nunca ningún ninguna jamás"
    " не нет без никогда pas jamais sans aucun não sem non senza niet geen zonder inte aldrig utan".split()
)
_UNSPACED_NEGATOR = re.compile("[不没未无沒無]")
_NOT_NEGATING = re.compile(
    r"(?i)\bnot (?=only|just|merely|simply)|\bor not\b|\bno (?=matter|doubt|(?:fewer|less|more) than)|\bNo\.(?= ?\d)"
)
_POLAR_STOP_WORDS = frozenset("before after more most above below under over".split())


class Token(Struct, gc=False):
    text: str
    term: str
    kind: Kind
    sentence: int
    clause: int
    unit: str = ""  # of a number
    opening: bool = False  # capitalised only, perhaps, because it opens a sentence
    negated: bool = False


class _Reader:
    def __init__(self, language: str) -> None:
        self.language = language
        self.tokens: list[Token] = []
        self.sentence = self.clause = self.reach = 0

    def read(self, text: str) -> None:
        self.sentence += 1
        self.pause()
        text = _NOT_NEGATING.sub(" ", _in_digits(text, self.language))
        for match in _TOKEN.finditer(text):
            if match["address"]:
                address = re.sub(r"^(https?://|mailto:)?(www\.)?|/$", "", match[0].lower())
                self.add(match[0], address, "address")
            elif match["number"]:
                self.number(match, text[match.end() : match.end() + 24])
            elif match["pause"]:
                self.pause()
            else:
                before = text[max(match.start() - 12, 0) : match.start()].rstrip(" *_([")
                self.word(match[0], opening=not any(map(str.isalnum, before)) or before[-1] in ':"“.!?|')

    def pause(self) -> None:
        self.clause += 1
        self.reach = 0

    def add(self, text: str, term: str, kind: Kind) -> Token:
        self.tokens.append(Token(text, term, kind, self.sentence, self.clause, negated=self.reach > 0))
        self.reach = NEGATION_REACH if kind == "negator" else self.reach - 1
        return self.tokens[-1]

    def number(self, match: re.Match[str], following: str) -> None:
        value = _value(match["digits"], self.language, _SCALES.get(match["scale"] or "", 1))
        unit = "percent" if match["percent"] else _CURRENCIES.get(match["currency"] or "", "")
        if not unit and (after := re.match(r"[ -]?([A-Za-z]+)", following)):
            unit = _UNITS.get(after[1].lower()) or _UNITS.get(
                languages.lemma(after[1].lower(), "en") or "", ""
            )
        is_year = not unit and re.fullmatch(r"(1\d|20)\d\ds?", match[0])
        self.add(match[0], value, "year" if is_year else "number").unit = unit

    def word(self, word: str, *, opening: bool) -> None:
        folded = fold(word).replace("’", "'")
        if UNSPACED.match(word):
            for piece in languages.pairs(word) or [word]:
                self.add(piece, piece, "negator" if _UNSPACED_NEGATOR.match(piece) else "word")
        elif folded in _NEGATORS or folded.endswith("n't"):
            self.add(word, "0" if folded == "zero" else "not", "negator")
        elif folded in _JOINERS:
            self.pause()
        elif folded in _COUNTS:
            self.add(word, _COUNTS[folded], "number")
        elif folded in _POLAR_STOP_WORDS:
            self.add(word, folded, "word")
        elif not languages.is_stop_word(word, self.language):
            token = self.add(
                word, languages.term(word, self.language), "name" if self.is_name(word, opening) else "word"
            )
            token.opening = opening and word[0].isupper()

    def is_name(self, word: str, opening: bool) -> bool:
        if word.islower() or word.upper() == word.lower():
            return False
        if word[1:] != word[1:].lower():
            return True
        if not opening and self.language != "de":
            return True
        entry = languages.lemma(word, self.language)
        return entry is None or (
            self.language != "de" and entry[0].isupper() and not word.endswith(("ing", "ed"))
        )


def _in_digits(text: str, language: str) -> str:
    """A lone "one", "first" or "second" is left: it is seldom a count."""
    if language not in _SPELLED:
        return text
    text = re.sub(r"(?i)(?<=\d) (?=thousand|[mbtr]+illion)", "\u2009", text)
    text = (
        re.sub(
            r"(?i)\b(nineteen|twenty)[ -](?=\w+teen|ten\b|eleven|twelve|twenty|\w+ty\b)", r"\1 hundred ", text
        )
        if "teen" in text or "wenty" in text
        else text
    )
    shielded = re.sub(
        r"(?i)\u2009(\w+)|\b(first|second|one)\b(?! (?:hundred|thousand|\w+illion))(?<!ty[ -]one)(?<!ty[ -]first)(?<!ty[ -]second)",
        lambda m: m[0] + "ǂ",
        text,
    )
    return str(text_to_num.alpha2digit(shielded, language, threshold=0)).replace("ǂ", "")


def _value(digits: str, language: str, scale: int) -> str:
    thousands = "," if language == "en" else "."
    plain = re.sub(rf"[{thousands}\u202f\xa0](?=\d{{3}}(?!\d))", "", digits).replace(",", ".")
    try:
        return f"{(Decimal(plain) * scale).normalize():f}"
    except InvalidOperation:
        return digits  # a version, or a date with dots


@lru_cache(maxsize=2000)
def read(text: str, language: str) -> tuple[Token, ...]:
    reader = _Reader(language)
    for sentence in _sentences(text, language):
        reader.read(sentence)
    return tuple(reader.tokens)


def _sentences(text: str, language: str) -> Iterator[str]:
    return (sentence for line in text.split("\n") for sentence in sentences(line, language))
