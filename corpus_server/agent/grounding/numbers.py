"""Numbers, however they are written, with their units."""

import re
from decimal import Decimal, InvalidOperation

import text_to_num

from corpus_server.index.languages import lemma

# A number in digits, with any currency, ending, scale or percent sign: "£1,200", "3rd", "1.5 million", "40%".
PATTERN = (
    r"(?P<currency>[$€£¥])?(?P<digits>\d+(?:[,.\u202f\xa0]\d+)*)"
    r"(?:(?:st|nd|rd|th|s)\b|\s?(?P<scale>(?<=\d)[kKmM]|bn|thousand|million|billion|trillion)\b)?"
    r"(?P<percent>\s?(?:%|per\s?cent\b))?"
)
_POWERS = {"k": 3, "thousand": 3, "m": 6, "million": 6, "bn": 9, "billion": 9, "trillion": 12}
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_UNITS = {
    **{name: name for name in "second minute hour day week month year decade century millisecond".split()},
    **{name: name for name in (*_CURRENCIES.values(), "mile", "foot", "kb", "mb", "gb", "tb")},
    "ms": "millisecond",
    "usd": "dollar",
    "eur": "euro",
    "gbp": "pound",
    "sek": "krona",
    "kronor": "krona",
    "km": "km",
    "kilometre": "km",
    "kilometer": "km",
    "metre": "metre",
    "meter": "metre",
}
_UNIT_CHARACTERS = 24  # how far after a number its unit is looked for
_SPELLED_LANGUAGES = {"en", "de", "es", "fr", "it", "nl", "pt", "da"}
_SHIELD = "ǂ"  # a letter that keeps a word from being read as a number
# Words that are not turned into digits. Alone, "first" or "one" is seldom a count, and the "million" of "5 million" is
# read later, by `PATTERN`.
_NOT_COUNTS = re.compile(
    r"(?i)(?<!ty )\b(?:first|second|one)\b(?! (?:hundred|thousand|\w+illion))|\b(?:oh?s?|zero|ones)\b"
    r"|\b(?:the|between) two\b|(?<=\d )(?:thousand|\w+illion)\b|\b(?:ein|eine|un|una|uno|une|een|um|uma|en|et)\b"
)
# The "twenty " of "twenty nineteen"
_SPOKEN_YEAR = re.compile(r"(?i)\b(nineteen|twenty) (?=\w+teen\b|ten\b|eleven|twelve|\w+ty\b)")
_SHORT_RANGE = re.compile(r"\b((?:1\d|20)\d\d)[–-](\d\d)\b(?![–-])")  # 2019-21
# The "five-" of "five-person", but not within an address or a date.
_NUMBER_HYPHEN = re.compile(
    r"(?i)(?<![/@.-])\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|\d+)-(?=[a-z])"
)
_AND_A_HALF = re.compile(r"(?<=\d)[ -]and[ -]a[ -]half\b")
_OTHER_WORDS = {"twice": "2 times", "thrice": "3 times", "half a dozen": "6", "a dozen": "12", "trio": "3"}
_OTHER = re.compile(rf"(?i)\b(?:{'|'.join(_OTHER_WORDS)})\b")


def in_digits(text: str, language: str) -> str:
    """Return a text with its spelled numbers as digits, and with "2019-21" as whole years."""
    text = _SHORT_RANGE.sub(_in_whole_years, text)
    if language not in _SPELLED_LANGUAGES:
        return text
    text = _OTHER.sub(lambda match: _OTHER_WORDS[match[0].lower()], text)
    text = _NUMBER_HYPHEN.sub(r"\1 ", text)
    text = _SPOKEN_YEAR.sub(r"\1 hundred ", text)
    text = _NOT_COUNTS.sub(lambda match: match[0] + _SHIELD, text)
    text = str(text_to_num.alpha2digit(text, language, threshold=0)).replace(_SHIELD, "")
    return _AND_A_HALF.sub(".5", text)


def _in_whole_years(short_range: re.Match[str]) -> str:
    """Return "2019–2021" for "2019-21". "2019-03" is left as it is, since it would run backwards."""
    start, short_end = short_range.groups()
    century, short_start = start[:2], start[2:]
    if short_end > short_start:
        return f"{start}–{century}{short_end}"
    return short_range[0]


def value(match: re.Match[str], language: str) -> str:
    """Return a match of `PATTERN` in plain digits: "1500" for "1,500" and for "1.5k"."""
    thousands = "," if language == "en" else "."
    plain = re.sub(rf"[{thousands}\u202f\xa0](?=\d{{3}}(?!\d))", "", match["digits"]).replace(",", ".")
    try:
        return f"{Decimal(plain).scaleb(_POWERS.get((match['scale'] or '').lower(), 0)).normalize():f}"
    except InvalidOperation:
        return match["digits"]  # a version, or a date with dots


def unit(match: re.Match[str]) -> str:
    """Return the unit of a match of `PATTERN`, from its sign or the next word: "dollar" for "$5" and for "5 USD".

    Return nothing if it has no unit that is known.
    """
    if match["percent"] or match["currency"]:
        return _CURRENCIES.get(match["currency"], "percent")
    following = re.match(r" ?([A-Za-z]+)", match.string[match.end() : match.end() + _UNIT_CHARACTERS])
    word = following[1].lower() if following else ""
    if not word:
        return ""
    return _UNITS.get(word) or _UNITS.get(lemma(word, "en") or "", "")
