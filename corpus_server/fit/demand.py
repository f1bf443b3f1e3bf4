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


# A short name of a degree that is not used as one. It matches in "MS Excel", but not in "BS/MS in physics".
_NO_DEGREE = re.compile(
    r"(?i)\b(?:ms|ma|md|ba|bs|llm|master|doctor)\b(?!['’]s)"
    r"(?!(?:(?:/|, | or )[\w.]+)* (?:in|of|degree|required|preferred|or equivalent)\b)"
)


class Demand(Struct, frozen=True):
    text: str
    subject: str  # without the framing and the years
    options: tuple[str, ...] = ()  # the subject, or each of those that it offers a choice of
    names: tuple[str, ...] = ()  # such as "Rust" or "AWS"
    years: float = 0  # at least
    amount: tuple[float, str] | None = None  # another least figure, with its unit
    notice_days: float | None = None  # at most
    start_by: Month | None = None
    degree: int = 0  # its level
    mastery: bool = False  # it asks for more than an acquaintance, with a word such as "expert"
    instances: tuple[str, ...] = ()  # "Django" in "Python, including Django"
    has_more: bool = False  # the words before the subject may ask for something too, so no rule can call it met

    @property
    def query(self) -> str:
        """What to search the notes for. It is empty if the requirement has no subject."""
        if self.notice_days is not None:
            return "notice period"
        if self.start_by:
            return "When can you start?"
        words = " ".join([self.subject, *self.options]).split()
        if not words:
            return ""
        subject = " ".join(dict.fromkeys(words))
        return f"Do you have experience of {subject}?"

    @property
    def needs_a_name(self) -> bool:
        """Whether every option has a name in it, as in "AWS or GCP", but not in "AWS or another cloud"."""
        return bool(self.names) and all(any(name in option for name in self.names) for option in self.options)


def demand_of(requirement: str) -> Demand:
    """Take a requirement apart: its subject, and any years, amount, degree or starting date that it asks for."""
    text = requirement[:MAX_CHARACTERS].replace("`", "").strip(" .")
    if text.isupper() and " " in text:
        text = text.capitalize()
    years, without_years = _split_years(text)
    asked = _INTRODUCTION.sub("", without_years).lstrip("'’ ") or without_years
    core = _ELABORATION.sub("", asked).replace("()", "").strip()
    subject = _subject(core)
    instances = _instances(asked)
    introduction = without_years.removesuffix(asked)
    return Demand(
        text=text,
        subject=subject,
        options=(*_options(core), *instances),
        names=_names(core, subject),
        years=years,
        amount=_amount(core),
        notice_days=_notice_days(text),
        start_by=_start_by(text),
        degree=_degree(text),
        mastery=not _MASTERY.isdisjoint(analyse(text, "en").split()),
        instances=tuple(instances),
        has_more=bool(_subject(introduction)),
    )


def _split_years(text: str) -> tuple[float, str]:
    """Return the years that a text asks for, or 0, and the rest of it: 5 and "Python" for "five years of Python"."""
    with_digits = in_digits(text, "en")
    years = _YEARS.search(with_digits)
    if not years:
        return 0, text
    rest = " ".join(_YEARS.sub(" ", with_digits).split())
    return _least_years(years), rest.removeprefix("of ")


def _instances(text: str) -> list[str]:
    """Return what a text names as an instance, such as "Postgres" in "databases, including Postgres"."""
    found = _INSTANCES.search(text)
    subject = _subject(found[1]) if found else ""
    return [subject] if subject else []


def _start_by(text: str) -> Month | None:
    date = period_in(text) if STARTING.search(text) else None
    return date.period.start if date else None


def _degree(text: str) -> int:
    """Return the level of the degree that a text asks for, or 0. "Scrum master" and "a degree of" ask for no degree."""
    if re.search(r"(?i)scrum master|degree of", text):
        return 0
    level = degree_level(_NO_DEGREE.sub("", text))
    return level if level >= A_DEGREE else 0


def _notice_days(text: str) -> float | None:
    bound = _BOUND_ON_STARTING.search(text)
    if not bound:
        return None
    return 0 if "immediate" in bound[0].lower() else days_in(text)


def _options(text: str) -> tuple[str, ...]:
    """Return each choice that a text offers, with the words that the choices share."""
    if not _ALTERNATIVE.search(text):
        return (_subject(text),)
    choices: list[str] = []
    for part in _ALTERNATIVE.split(text):
        choices += filter(None, map(_subject, part.split(",")))
    if not choices:
        return ()
    first, *others = choices
    # In "management of designers or writers", the opening is shared.
    opening = re.match(r".* (?:of|for|with|in|to) ", first)
    if opening and " or " in text:
        return (first, *(opening[0] + choice for choice in others))
    # In "mobile or web development", the ending is shared.
    ending = choices[-1].split()[1:]
    options = []
    for choice in choices:
        is_one_plain_word = " " not in choice and choice.islower()
        words = [choice, *ending] if is_one_plain_word else [choice]
        options.append(" ".join(words))
    return tuple(options)


def days_in(text: str) -> float | None:
    """Return the first length of time in a text, in days."""
    tokens = read(re.sub(r"(?i)\b(?:a|one)[ -](?=(?:day|week|month)\b)", "1 ", text), "en")
    for token in tokens:
        if token.unit in _DAYS and token.term.isdigit():
            return float(token.term) * _DAYS[token.unit]
    return None


def _names(text: str, subject: str) -> tuple[str, ...]:
    """Return the names in a text, and the number of a standard such as "ISO 26262".

    A word is not a name merely because it opens the line with a capital, unless it is the whole subject.
    """
    is_title_case = all(word[0].isupper() for word in text.split() if len(word) > 3) and len(text.split()) > 2
    names = []
    for token in read(text, "en"):
        is_standard = _is_a_code(token, text) and len(token.text) > 2
        looks_like_a_name = token.kind == "name" or is_standard or _is_a_tool(token, subject)
        if not looks_like_a_name or is_framing(token.text):
            continue
        is_a_capitalised_word = is_title_case and token.text.istitle() and in_dictionary(token.text, "en")
        is_a_last_letter = len(token.text) <= 1 and f"/{token.text}" in text  # as in "A/B"
        if not is_a_capitalised_word and not is_a_last_letter:
            names.append(token.text)
    return tuple(dict.fromkeys(names))


def _is_a_tool(token: Token, subject: str) -> bool:
    """Return whether a word such as "Rust" or "dbt" is all that is asked for."""
    return token.text == subject and (token.opening or not in_dictionary(subject, "en"))


def _is_a_code(token: Token, text: str) -> bool:
    """Return whether a number follows capitals, as in "ISO 26262"."""
    return token.kind == "number" and bool(re.search(rf"[A-Z]{{2}} ?{re.escape(token.text)}", text))


def _amount(text: str) -> tuple[float, str] | None:
    """Return the first figure in a text, with its unit. Figures in brackets or in names, such as "S3", are skipped."""
    plain = re.sub(r"\(.*?\)|\b[A-Za-z]+\d+", "", text)
    for token in read(plain, "en"):
        if token.kind == "number" and token.term.isdigit() and not _is_a_code(token, plain):
            return float(token.term), token.unit
    return None


def _least_years(years: re.Match[str]) -> float:
    """Return the figure in a match of `_YEARS`: 3 for "3-5 years", 1 for "a year or more", and 10 for "a decade"."""
    figure, decade = years.groups()
    if decade:
        return 10
    return int(figure) if figure and figure.isdigit() else 1


def _subject(text: str) -> str:
    """Return a text from its first telling word to its last, without framing words. "On-call" counts as one word."""
    words = text.split()
    telling = [
        at
        for at, word in enumerate(words)
        if not is_framing(word) and not all(map(_is_stop_word_or_framing, WORD.findall(word)))
    ]
    span = words[telling[0] : telling[-1] + 1] if telling else []
    return " ".join(word for word in span if not is_framing(word)).strip(",;:")


def _is_stop_word_or_framing(word: str) -> bool:
    return is_stop_word(word, "en") or is_framing(word)


def is_framing(word: str) -> bool:
    """Return whether a word only frames a requirement, as "experience" and "strong" do."""
    return term(word, "en") in _FRAMING or word.lower() in _HYPHENATED_FRAMING
