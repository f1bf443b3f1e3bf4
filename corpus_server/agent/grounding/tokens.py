"""A text as the check reads it: words, names, numbers, addresses and negations, in clauses."""

import calendar
import re
from functools import lru_cache
from itertools import product
from typing import Literal

from msgspec import Struct

from corpus_server.agent.grounding import numbers
from corpus_server.corpus.text import fold, sentences
from corpus_server.index import languages
from corpus_server.index.languages import UNSPACED, WORD

Kind = Literal["word", "name", "number", "year", "address", "negator", "qualifier"]
_LOOK_BACK_CHARACTERS = 12  # before a word, to tell whether it opens a sentence

_ADDRESS = (
    r"(?:https?://|www\.|mailto:)[^\s<>)\]]*[^\s<>)\].,;:!?'\"”]|\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|\b[a-z0-9-]{2,63}\.(?:com|org|net|io|dev|xyz|app|example)\b(?:/[\w/-]*)?"
)
_PAUSE = r"[;:()—–，；：]|,(?!\d)| --? "
_TOKEN = re.compile(f"(?P<address>{_ADDRESS})|(?P<number>{numbers.PATTERN})|(?P<pause>{_PAUSE})|{WORD.pattern}")
_JOINERS = frozenset(
    """and but while whereas although though because then which who so und aber y pero и но а""".split()
)
_NEGATORS = frozenset(
    """not no never without none neither nor cannot nothing nobody nowhere zero
    nicht kein keine keinen keinem keiner nie niemals ohne sin nunca ningún ninguna jamás
    не нет без никогда pas jamais sans aucun não sem senza niet geen zonder inte aldrig utan""".split()
)
# Stop words to search, but they can turn a sentence's sense.
QUALIFIERS = frozenset("before after more most above below under over until unless than yet against".split())
_UNSPACED_NEGATOR = re.compile("[不没未无沒無]")
# A "not" or "no" that denies nothing: "not only", "or not", "No. 5", "no fewer than".
_NOT_NEGATING = re.compile(
    r"(?i)\bnot (?=only|just|merely|simply)|\bor not\b|\bNo\.(?= ?\d)"
    r"|\bno (?=matter|doubt|(?:fewer|less|more) than)"
)
MONTH = "calendar month"  # the unit of a month's name, which is a token of the kind "number"
# "Sep", "Sept" and "September" all give "september".
_MONTHS = {name[:length]: name.lower() for name, length in product(calendar.month_name[1:], (3, 4, None))}
_DOTTED = re.compile(r"\b(?:[A-Z]\.){2,}")  # U.S.A.


class Token(Struct, gc=False):
    text: str
    term: str
    kind: Kind
    sentence: int
    clause: int
    unit: str = ""  # of a number
    opening: bool = False  # it opens a sentence with a capital, so the capital does not show it to be a name


class _Tokeniser:
    def __init__(self, language: str) -> None:
        self.language = language
        self.tokens: list[Token] = []
        self.sentence = 0
        self.clause = 0

    def read(self, text: str) -> None:
        """Add the tokens of one sentence."""
        self.sentence += 1
        self.start_clause()
        text = _DOTTED.sub(lambda match: match[0].replace(".", ""), _NOT_NEGATING.sub(" ", text))
        text = numbers.in_digits(text, self.language)
        for match in _TOKEN.finditer(text):
            if match["address"]:
                self.add(match[0], re.sub(r"^(https?://|mailto:)?(www\.)?|/$", "", match[0].lower()), "address")
            elif match["number"]:
                unit = numbers.unit(match)
                kind: Kind = "year" if not unit and re.fullmatch(r"(1\d|20)\d\ds?", match[0]) else "number"
                self.add(match[0], numbers.value(match, self.language), kind).unit = unit
            elif match["pause"]:
                self.start_clause()
            else:
                before = text[max(match.start() - _LOOK_BACK_CHARACTERS, 0) : match.start()].rstrip(" *_([")
                opening = not any(map(str.isalnum, before)) or before[-1] in ':"“.!?|'
                self.add_word(match[0], opening=opening)

    def start_clause(self) -> None:
        self.clause += 1

    def add(self, text: str, term: str, kind: Kind) -> Token:
        self.tokens.append(Token(text, term, kind, self.sentence, self.clause))
        return self.tokens[-1]

    def add_word(self, word: str, *, opening: bool) -> None:
        """Add a word as a token of its kind, unless it is a stop word. `opening` says that it begins a sentence."""
        folded = fold(word).replace("’", "'")
        if word in _MONTHS and (not opening or word not in ("May", "March", "Jan")):
            self.add(word, _MONTHS[word], "number").unit = MONTH
        elif UNSPACED.match(word):
            for piece in languages.pairs(word) or [word]:
                of_the_piece: Kind = "negator" if _UNSPACED_NEGATOR.match(piece) else "word"
                self.add(piece, piece, of_the_piece)
        elif folded in _NEGATORS or folded.endswith("n't"):
            term = "0" if folded == "zero" else "not"
            self.add(word, term, "negator")
        elif folded in _JOINERS:
            self.start_clause()
        elif folded in QUALIFIERS:
            self.add(word, folded, "qualifier")
        elif not languages.is_stop_word(word, self.language):
            kind: Kind = "name" if self.is_name(word, opening) else "word"
            self.add(word, languages.term(word, self.language), kind).opening = opening and word[0].isupper()

    def is_name(self, word: str, opening: bool) -> bool:
        """Return whether a word is a name. Where any word would have a capital, the dictionary decides."""
        if word.islower() or word.upper() == word.lower() or word in ("First", "Second"):
            return False
        if word[1:] != word[1:].lower() or not (opening or self.language == "de"):
            return True
        entry = languages.lemma(word, self.language)
        return not entry or (self.language != "de" and entry[0].isupper() and not word.endswith(("ing", "ed")))


@lru_cache(maxsize=300)
def read(text: str, language: str) -> tuple[Token, ...]:
    """Return a text's tokens. Stop words are left out, and spelled numbers are in digits."""
    reader = _Tokeniser(language)
    for line in text.split("\n"):
        for sentence in sentences(line, language):
            reader.read(sentence)
    return tuple(reader.tokens)
