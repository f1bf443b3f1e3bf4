"""Which question about a career this is, if any, and whom or when it asks about."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct
from rapidfuzz import fuzz

from corpus_server.agent.career.roles import role_terms
from corpus_server.agent.classifier import kind_of_each
from corpus_server.agent.turn import Exchange
from corpus_server.index.languages import in_dictionary, is_stop_word, term
from corpus_server.index.vectors import Floats
from corpus_server.profile.periods import Month, period_in
from corpus_server.profile.profile import Profile
from corpus_server.profile.vocabulary import WORDS, degree_level, words_of

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

Kind = Literal[
    "current", "latest", "previous", "first", "before", "after", "during", "tenure", "tenure_now", "there",
    "years_as", "years", "history", "highest", "studies", "degree", "cv", "papers", "other",
]  # fmt: skip
# Set by hand, not fitted.
MAX_QUESTION_CHARACTERS = 160
MIN_SHARED = 0.45  # of the words of a question and an example
MIN_SIMILARITY = 0.8  # in meaning, for a question with a word that no example of its kind has
MIN_SPELLING_RATIO = 85  # out of 100, for a word to pass as one of an employer's name
# A slot stands for what varies: "before Google" is read as "before ACME". The embedder is given these plain words.
_SLOTS = {"ACME": "Acme", "ROLE": "a manager", "YEAR": "2017", "DEGREE": "master's"}
_PERSONS = "you your yours u ur she her he him his they them their me"
_IGNORED = set(f"{_PERSONS} a an the s ve is please hi hey so and ok can could tell exactly roughly just".split())
# "there", or "before that"
_POINTS_BACK = re.compile(r"(?i)\bthere\b|(?<=before )that\b|(?<=after )that\b|(?<=prior to )that\b")
_ASKS_HOW_LONG = re.compile(r"(?i)\b(?:long|years?|yrs|months|time|tenure|when|since|much)\b")
_EXAMPLES = msgspec.convert(
    tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")), dict[Kind, list[str]]
)
_KIND_OF = kind_of_each(_EXAMPLES)


class CareerQuestion(Struct, frozen=True):
    kind: Kind
    employers: tuple[str, ...] = ()  # more than one if the name that was asked about fits several
    moment: Month | None = None
    role: str = ""
    degree: int = 0  # its level


def _terms(text: str) -> frozenset[str]:
    """Return a text's terms and slots, without the words that are ignored. "Whats" is read as "what"."""
    words = re.findall(r"\w+", re.sub(r"(?i)\b(what|who|where)s\b", r"\1", text))
    return frozenset(word if word in _SLOTS else term(word, "en") for word in words if word.lower() not in _IGNORED)


_TERMS = {text: _terms(text) for text in _KIND_OF}
_VOCABULARY = {kind: frozenset().union(*map(_TERMS.__getitem__, texts)) for kind, texts in _EXAMPLES.items()}
_KINDS_USING = Counter(chain.from_iterable(_VOCABULARY.values()))  # how many kinds use each term
_CAREER_TERMS = frozenset().union(*(known for kind, known in _VOCABULARY.items() if kind != "other"))


def understand(
    question: str, last: Exchange | None, profile: Profile, embedder: "Embedder | None"
) -> CareerQuestion | None:
    """Return the career question that a message asks, or None.

    Its employer, year, degree or role become slots, and the rest is compared with the examples.
    """
    if len(question) > MAX_QUESTION_CHARACTERS:
        return None
    # A visitor who types ACME or YEAR has filled no slot.
    question = re.sub("|".join(_SLOTS), lambda typed: typed[0].capitalize(), question)
    employers, text = _employers_in(question, profile)
    if not employers and last and _POINTS_BACK.search(text):
        employers = _employers_of(last, profile)
        if employers:
            text = _POINTS_BACK.sub(lambda word: "at ACME" if word[0].lower() == "there" else "ACME", text, count=1)
    written = period_in(text)
    if written and not written.period.ranged:
        text = f"{text[: written.start]}YEAR{text[written.end :]}"
    text = re.sub(r"\w+", lambda word: "you" if word[0].lower() in words_of(profile.owner) else word[0], text)
    degree = next((word for word in re.findall(r"[\w'’]+", text) if word != "degree" and degree_level(word)), "")
    with_degree = text.replace(degree, "DEGREE") if degree else text
    # Each reading is a text with slots, and the words that ROLE stands for in it. The first to match wins.
    readings = [(with_degree, ""), *_with_role(text, profile)]
    found = [(_by_words(reading), role) for reading, role in readings]
    if embedder and not any(kind for kind, _ in found):
        found = [(_by_meaning(reading, embedder), role) for reading, role in readings]
    kind, role = next(((kind, role) for kind, role in found if kind), ("other", ""))
    if kind in ("years", "years_as", "tenure", "tenure_now") and not _ASKS_HOW_LONG.search(question):
        return None
    moment = written.period.start if written else None
    if kind != "other":
        return CareerQuestion(kind, employers, moment, role, degree_level(degree))
    return None


def _by_words(text: str) -> Kind | None:
    """Return the kind of the example that shares most terms with a text, or None if it shares too few.

    An example counts only if it has the same slots as the text, and its kind uses every one of the text's terms.
    """
    own = _terms(text)
    shares = {
        example: _weight(own & terms) / _weight(own | terms)
        for example, terms in _TERMS.items()
        if own & _SLOTS.keys() == terms & _SLOTS.keys() and own <= _VOCABULARY[_KIND_OF[example]]
    }
    best = max(shares, key=shares.__getitem__, default=None)
    if best and shares[best] >= MIN_SHARED:
        return _KIND_OF[best]
    return None


def _weight(terms: frozenset[str]) -> float:
    """Return how telling some terms are. A word tells more, the fewer kinds use it."""
    return sum(1 / _KINDS_USING[word] for word in terms)


def _by_meaning(text: str, embedder: "Embedder") -> Kind | None:
    """Return the kind of the example that is nearest in meaning, or None if it is not near enough.

    It must have the same slots as the text, and each telling word of the text must be in some career question.
    """
    own = _terms(text)
    similarities = _vectors(embedder) @ embedder.embed_question(_filled(text))
    nearest = list(_KIND_OF)[similarities.argmax()]
    strange = [word for word in own - _CAREER_TERMS if not is_stop_word(word, "en")]
    is_alike = own & _SLOTS.keys() == _TERMS[nearest] & _SLOTS.keys() and not strange
    if is_alike and similarities.max() >= MIN_SIMILARITY:
        return _KIND_OF[nearest]
    return None


def _filled(text: str) -> str:
    return re.sub("|".join(_SLOTS), lambda slot: _SLOTS[slot[0]], text).strip("?.! ")


@lru_cache(maxsize=1)
def _vectors(embedder: "Embedder") -> Floats:
    return embedder.embed(list(map(_filled, _KIND_OF)))


def _employers_in(text: str, profile: Profile) -> tuple[tuple[str, ...], str]:
    """Return the employers that a name in a text fits, if any, and the text with ACME in place of that name.

    The start of a name will do, even misspelt: "Northwnd" fits "Northwind Traders", and "Northwind Bank" too.
    Of several names in the text, the longest counts.
    """
    words = list(re.finditer(r"[^\W\d_]+", text))
    fitting: dict[range, list[str]] = {}  # by where the name stands in the text
    longest = 0
    place = range(0)
    for employer, written in _employers_names(profile):
        name = [word for word in words_of(written) if word not in ("the", "and")]
        for at in range(len(words)):
            run = _run_of(name, words[at:])
            if not run or not (len(run) > 1 or len(name) == 1 or _is_distinctive(run[0].group())):
                continue
            here = range(run[0].start(), run[-1].end())
            fitting.setdefault(here, []).append(employer)
            if len(run) > longest:
                longest = len(run)
                place = here
    if not fitting:
        return (), text
    return tuple(dict.fromkeys(fitting[place])), f"{text[: place.start]}ACME{text[place.stop :]}"


def _employers_names(profile: Profile) -> Iterator[tuple[str, str]]:
    """Yield each employer with each of its names, the latest first.

    "Danggeun Pay (KarrotPay)" has a second name. A plain word or initials in brackets, such as "Remote" or "UK", are
    none.
    """
    for employer in dict.fromkeys(job.employer for job in reversed(profile.jobs) if job.employer):
        yield employer, employer
        for other_name in re.findall(r"\((\w{4,})\)", employer):
            if not in_dictionary(other_name, "en"):
                yield employer, other_name


def _run_of(name: list[str], words: list[re.Match[str]]) -> list[re.Match[str]]:
    """Return the first of `words`, for as long as they spell a name. An "and" between them is passed over."""
    run: list[re.Match[str]] = []
    for word in (word for word in words if word[0].lower() != "and" or word is words[0]):
        spelling = "".join(words_of(word[0])[:1])  # a sign such as ½ has none
        if len(run) == len(name) or fuzz.ratio(spelling, name[len(run)]) < MIN_SPELLING_RATIO:
            break
        run.append(word)
    return run


def _is_distinctive(word: str) -> bool:
    """Return whether a name's first word is enough to name an employer. "University" and "first" are not."""
    is_common = term(word, "en") in _CAREER_TERMS or word.lower() in WORDS["schools"] or is_stop_word(word, "en")
    return not is_common or not in_dictionary(word, "en")


def _employers_of(last: Exchange, profile: Profile) -> tuple[str, ...]:
    """Return what "there" points to: the employer that the last answer gave, or else the one that was asked about."""
    given = _employers_in("\n".join(citation.quote for citation in last.citations[:1]), profile)[0]
    return given or _employers_in(last.question, profile)[0]


def _with_role(text: str, profile: Profile) -> Iterator[tuple[str, str]]:
    """Yield the text with ROLE in place of the words of a job title, and those words, if it has any.

    "How long as a data engineer?" gives "How long as a ROLE?" and "data engineer", if the owner's titles have both
    words.
    """
    known = frozenset().union(*(role_terms(job.title) for job in profile.jobs), role_terms("manager"))
    words = [word for word in re.finditer(r"\w+", text) if role_terms(word[0]) and role_terms(word[0]) <= known]
    words = [word for word in words if term(word[0], "en") not in _VOCABULARY["years"]]
    if words:
        start = words[0].start()
        end = words[-1].end()
        if role_terms(text[start:end]) <= known:
            yield f"{text[:start]}ROLE{text[end:]}", text[start:end]
