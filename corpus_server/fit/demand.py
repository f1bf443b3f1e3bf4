"""What one requirement asks for: its subject and its exact terms."""

import re
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from corpus_server.agent.grounding.numbers import in_digits
from corpus_server.agent.grounding.tokens import Token, read
from corpus_server.index.languages import WORD, analyse, in_dictionary, is_stop_word, term
from corpus_server.profile.periods import Month, period_in
from corpus_server.profile.vocabulary import A_DEGREE, degree_level


class _Wording(Struct, frozen=True):
    framing: str
    mastery: str
    reading: str
    broad_fields: str
    sciences: str
    synonyms: list[list[str]]


WORDING = msgspec.convert(tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8")), _Wording)
_FRAMING = frozenset(term(word, "en") for word in WORDING.framing.split() if "-" not in word)
_HYPHENATED_FRAMING = frozenset(word for word in WORDING.framing.split() if "-" in word)
_MASTERY = frozenset(analyse(WORDING.mastery, "en").split())
MAX_CHARACTERS = 400
_DAYS = {"day": 1, "week": 7, "month": 30}
# "5+ years", "3-5 yrs", "more than one year" or "a decade".
_YEARS = re.compile(
    r"(?i)(?:(?:no fewer than|more than|over) )?\b(\d+|one)\s*(?:(?:[-–]|to )\s*\d+\s*)?\+?\s*(?:or more )?"
    r"(?:years?|yrs?)\b['’+]?(?: or more)?|\ba year or more|\ba (decade)"
)
STARTING = re.compile(r"(?i)\b(?:start|commence|begin|join|available|availability)\b")
# A limit on notice, "start within…", or an immediate start.
_BOUND_ON_STARTING = re.compile(
    r"(?i)\bnotice\b|\b(?:start|join|available)\b.* within\b|\bimmediate(?:ly available| start)"
)
# What parts alternatives: "or", "such as", or a slash.
_ALTERNATIVE = re.compile(r"(?i),? \(?(?:such as|e\.g\.?,?|like|or) |(?<=\w\w) ?/ ?(?=\w\w)")
# The tail that only elaborates, from a word such as "including" or "ideally".
_ELABORATION = re.compile(r"(?i),? \(?(?:including|particularly|especially|ideally|preferably|since|because)\b.*")
_INSTANCES = re.compile(r"(?i)\b(?:including|particularly|especially) (.*)")
# The words before the demand itself: "You will", "We need someone who", "Candidates must".
_INTRODUCTION = re.compile(
    r"(?i)^(?:.*?\b(?:you|(?:someone|somebody|person) (?:who|with)|candidates?|applicants?)\b(?:['’](?:ll|d))?"
    r"|.*?\b(?=(?:needs?|wants?|requires?|will|should|must) ))(?: ?(?:will|would|must|should|also|need to|to)\b)*"
)


class Demand(Struct, frozen=True):
    text: str
    subject: str  # without the framing and the years
    options: tuple[str, ...] = ()  # the subject, or each of those that it offers a choice of
    names: tuple[str, ...] = ()
    years: float = 0
    amount: tuple[float, str] | None = None  # another least figure, with its unit
    notice_days: float | None = None  # at most
    start_by: Month | None = None
    degree: int = 0  # its level
    mastery: bool = False

    @property
    def query(self) -> str:
        if self.notice_days is not None:
            return "notice period"
        if self.start_by:
            return "When can you start?"
        subject = " ".join(dict.fromkeys(" ".join([self.subject, *self.options]).split()))
        return subject and f"Do you have experience of {subject}?"

    @property
    def needs_a_name(self) -> bool:
        return bool(self.names) and all(any(name in option for name in self.names) for option in self.options)


def demand_of(requirement: str) -> Demand:
    """Take a requirement apart: its subject, and any years, amount, degree or starting date that it asks for."""
    text = requirement[:MAX_CHARACTERS].replace("`", "").strip(" .")
    if text.isupper() and " " in text:
        text = text.capitalize()
    counted = in_digits(text, "en")
    years = _YEARS.search(counted)
    timeless = " ".join(_YEARS.sub(" ", counted).split()).removeprefix("of ") if years else text
    said = _INTRODUCTION.sub("", timeless).lstrip("'’ ") or timeless
    found = _INSTANCES.search(said)
    instances = _subject(found[1]) if found else ""
    said = _ELABORATION.sub("", said).replace("()", "").strip()
    subject = _subject(said)
    deadline = period_in(text) if STARTING.search(text) else None
    level = 0 if re.search(r"(?i)scrum master|degree of", text) else degree_level(text)
    return Demand(
        text=text,
        subject=subject,
        options=(*_options(said), *filter(None, [instances])),
        names=_names(said, subject),
        years=_count(years) if years else 0,
        amount=_amount(said),
        notice_days=_notice_days(text),
        start_by=deadline.period.start if deadline else None,
        degree=level if level >= A_DEGREE else 0,
        mastery=not _MASTERY.isdisjoint(analyse(text, "en").split()),
    )


def _notice_days(text: str) -> float | None:
    bound = _BOUND_ON_STARTING.search(text)
    if not bound:
        return None
    return 0 if "immediate" in bound[0].lower() else days_in(text)


def _options(text: str) -> tuple[str, ...]:
    """Return each choice that a text offers, with the words that they share, as in "management of designers or
    writers".
    """
    if not _ALTERNATIVE.search(text):
        return (_subject(text),)
    parts = []
    for part in _ALTERNATIVE.split(text):
        for piece in part.split(","):
            subject = _subject(piece)
            if subject:
                parts.append(subject)
    if parts:
        shared = re.match(r".* (?:of|for|with|in|to) ", parts[0])
        if shared and " or " in text:
            return (parts[0], *(shared[0] + part for part in parts[1:]))
    noun = parts[-1].split()[1:] if parts else []
    return tuple(" ".join([part, *noun]) if " " not in part and part.islower() else part for part in parts)


def days_in(text: str) -> float | None:
    """Return the first length of time in a text, in days."""
    tokens = read(re.sub(r"(?i)\b(?:a|one)[ -](?=(?:day|week|month)\b)", "1 ", text), "en")
    return next(
        (float(token.term) * _DAYS[token.unit] for token in tokens if token.unit in _DAYS and token.term.isdigit()),
        None,
    )


def _names(text: str, subject: str) -> tuple[str, ...]:
    """Return the names in a text, with a standard's number as in "ISO 26262".

    A capital that only opens the line makes none.
    """
    is_title_case = all(word[0].isupper() for word in text.split() if len(word) > 3) and len(text.split()) > 2
    names = [
        token.text
        for token in read(text, "en")
        if (token.kind == "name" or (_is_a_code(token, text) and len(token.text) > 2) or _is_a_tool(token, subject))
        and not is_framing(token.text)
        and not (is_title_case and token.text.istitle() and in_dictionary(token.text, "en"))
    ]
    return tuple(dict.fromkeys(name for name in names if len(name) > 1 or f"/{name}" not in text))


def _is_a_tool(token: Token, subject: str) -> bool:
    """Return whether a word such as "Rust" or "dbt" is all that is asked for."""
    return token.text == subject and (token.opening or not in_dictionary(subject, "en"))


def _is_a_code(token: Token, text: str) -> bool:
    return token.kind == "number" and bool(re.search(rf"[A-Z]{{2}} ?{re.escape(token.text)}", text))


def _amount(text: str) -> tuple[float, str] | None:
    plain = re.sub(r"\(.*?\)|\b[A-Za-z]+\d+", "", text)
    counts = (
        token
        for token in read(plain, "en")
        if token.kind == "number" and token.term.isdigit() and not _is_a_code(token, plain)
    )
    return next(((float(count.term), count.unit) for count in counts), None)


def _count(years: re.Match[str]) -> float:
    if years[2]:
        return 10
    return int(years[1]) if years[1] and years[1].isdigit() else 1


def _subject(text: str) -> str:
    """Return a text from its first telling word to its last. "On-call" is one word."""
    words = text.split()
    telling = [
        at for at, word in enumerate(words) if not is_framing(word) and not all(map(_is_idle, WORD.findall(word)))
    ]
    span = words[telling[0] : telling[-1] + 1] if telling else []
    return " ".join(word for word in span if not is_framing(word)).strip(",;:")


def _is_idle(word: str) -> bool:
    return is_stop_word(word, "en") or is_framing(word)


def is_framing(word: str) -> bool:
    return term(word, "en") in _FRAMING or word.lower() in _HYPHENATED_FRAMING
