"""Stretches of time as a CV writes them, and how long they are together."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server.corpus.dates import spelled_date
from corpus_server.corpus.text import counted

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

MONTHS_A_YEAR = 12
MIDYEAR = 6  # the month that is assumed for a year without one
MAX_YEARS_AHEAD = 10  # a year such as '35 is read as the latest that is no further in the future
# A year from 1950 on, or '19, but no sum of money or percentage.
_YEAR = re.compile(r"(?<![\w$£€,])(?:19[5-9]\d|20\d\d)(?![\w%]|,\d)|(?<!\w)['’]\d\d\b")
# What may belong to the date around its year. `dateparser` says whether it does.
_BEFORE_YEAR = re.compile(r"(?:\b\d{1,2}\.? )?\b[^\W\d]{3,10}\.?(?: \d{1,2},| de|,)?[ -]?$|\b(?:\d{1,2}[./-]){1,2}$")
_AFTER_YEAR = re.compile(r"[./-]\d\d?(?:[./-]\d\d)?\b(?![./-]\d)")  # the -03 or -03-01 after a year
# The "Summer " or "Q3 " before a year.
_SEASON = re.compile(r"(?i)\b(?:spring|summer|autumn|fall|winter|early|mid|late|[QH][1-4])[ -]$")
_UNTIL = r"\s*(?:[-‐‑‒–—−→>~\xad]+|\b(?:to|until|till|through|bis|hasta|à)\b)\s*"
# The end of a period that goes on: "– present", "to date", or a dash with nothing after it.
_STILL = re.compile(
    rf"(?i)(?:{_UNTIL}|\s+)(?:to )?(?:the )?(?:present(?: day)?|now|current(?:ly)?|today|date|ongoing|onwards?"
    rf"|heute|presente|actualidad)\b|\s*[-‐‑–—→]\s*(?=$|[)|:·])"
)
_SHORT_END = re.compile(r"\s?[-–—/]\s?(\d\d)\b")  # the "–21" of "2019–21"
_SINCE = re.compile(r"(?i)\b(?:since|from|seit|desde|depuis)\s+$")
_MONTH_UNTIL = re.compile(rf"(?i)\b([^\W\d]{{3,10}})\.?{_UNTIL}$")  # the "Mar – " of "Mar – Jun 2019"


class Month(Struct, frozen=True):
    year: int
    month: int = 0  # from 1, or 0 if only the year is given

    @classmethod
    def now(cls) -> "Month":
        today = datetime.now(UTC)
        return cls(today.year, today.month)

    @property
    def count(self) -> int:
        """The number of months since the year 0, by which to compare and subtract."""
        return self.year * MONTHS_A_YEAR + (self.month or MIDYEAR)

    def __str__(self) -> str:
        if self.month:
            return spelled_date(f"{self.year}-{self.month:02}")
        return str(self.year)


class Period(Struct, frozen=True):
    start: Month
    end: Month | None  # None while it goes on
    ranged: bool = True  # false for a single date

    @property
    def last(self) -> Month:
        return self.end or Month.now()

    def includes(self, moment: Month) -> bool:
        if moment.month and self.start.month and self.last.month:
            return self.start.count <= moment.count <= self.last.count
        return self.start.year <= moment.year <= self.last.year

    @property
    def is_current(self) -> bool:
        """Whether it has begun and not ended. If it ends in this year and gives no month, it counts as ended."""
        now = Month.now()
        goes_on = not self.end or (self.end.year, self.end.month) >= (now.year, now.month)
        return goes_on and (self.start.year, self.start.month) <= (now.year, now.month)

    def __str__(self) -> str:
        if self.start == self.end:
            return str(self.start)
        return f"{self.start} to {self.end or 'now'}"


class WrittenPeriod(Struct, frozen=True):
    """A period, and where it stands in a text."""

    period: Period
    start: int
    end: int


class Length(Struct, frozen=True):
    months: int
    exact: bool  # every date gave its month
    overlapped: bool

    @property
    def years(self) -> float:
        if self.exact:
            return self.months / MONTHS_A_YEAR
        return round(self.months / MONTHS_A_YEAR)

    def __str__(self) -> str:
        if not self.exact:
            if not self.years:
                return "less than a year"
            return f"about {counted(int(self.years), 'year')}"
        years, months = divmod(self.months, MONTHS_A_YEAR)
        parts = [counted(count, unit) for count, unit in ((years, "year"), (months, "month")) if count]
        return " and ".join(parts) or "less than a month"


def length_of(periods: Iterable[Period]) -> Length:
    """Return the length of some periods together, up to today. No month counts twice.

    A period includes its first and its last month, so January to March is three months.
    """
    listed = list(periods)
    now = Month.now().count
    months = []
    for period in listed:
        end = min(period.last.count, now)
        if period.last.month:
            end += 1
        months.append(set(range(period.start.count, end)))
    together = len(set().union(*months))
    shared = sum(map(len, months)) - together
    is_exact = all(period.start.month and period.last.month for period in listed)
    # Each change of job may share one month, which is not yet an overlap.
    return Length(together, is_exact, overlapped=shared >= len(listed))


def period_in(text: str, language: str = "en") -> WrittenPeriod | None:
    """Return the first period or date in a text."""
    dates = _dates(text, language)
    first = next(dates, None)
    if not first:
        return None
    start, begins, ends = first
    since = _SINCE.search(text, 0, begins)
    opens = since.start() if since else begins
    second = next(dates, None)
    if second:
        end, second_begins, second_ends = second
        if _joins(text[ends:second_begins], end.year - start.year):
            if start.year <= end.year:
                return WrittenPeriod(Period(start, end), opens, second_ends)
            return None
    still = _STILL.match(text, ends)
    if still:
        return WrittenPeriod(Period(start, None), opens, still.end())
    short = _SHORT_END.match(text, ends)
    if short:
        years_later = (int(short[1]) - start.year) % 100  # so "1998–02" ends in 2002
        return WrittenPeriod(Period(start, Month(start.year + years_later)), opens, short.end())
    earlier = _MONTH_UNTIL.search(text, 0, begins)
    if earlier:
        month = _month_in(f"{earlier[1]} {start.year}", language)
        if month:
            return WrittenPeriod(Period(month, start), earlier.start(), ends)
    period = Period(start, None) if since else Period(start, start, ranged=False)
    return WrittenPeriod(period, opens, ends)


def _joins(between: str, years_apart: int) -> bool:
    """Return whether the text between two dates makes them one period, as in "2019 to 2021" or "2019 and 2020"."""
    return bool(re.fullmatch(f"(?i){_UNTIL}", between)) or (between.strip() in ("and", "&") and years_apart == 1)


def _dates(text: str, language: str) -> Iterator[tuple[Month, int, int]]:
    """Yield each year in a text, with its month if it has one, and where the date begins and ends."""
    reached = 0
    for found in _YEAR.finditer(text):
        year = _in_full(found[0])
        (begins, ends) = found.span()
        before = _BEFORE_YEAR.search(text, reached, begins)
        after = _AFTER_YEAR.match(text, ends)
        season = _SEASON.search(text, reached, begins)
        month = None
        if season:
            begins = season.start()
        else:
            month = _month_in(f"{before[0]} {year}", language) if before else None
            if before and month:
                begins = before.start()
            elif after and not _ends_a_range(year, after):
                month = _month_in(f"{year}{after[0]}", language)
                if month:
                    ends = after.end()
        yield month or Month(year), begins, ends
        reached = ends


def _in_full(year: str) -> int:
    if year.isdigit():
        return int(year)
    latest = Month.now().year + MAX_YEARS_AHEAD
    return latest - (latest - int(year[1:])) % 100


def _ends_a_range(year: int, after: re.Match[str]) -> bool:
    """Return whether the 11 of "2008-11" is the year 2011. Before another date or "present", it is November."""
    is_later = re.fullmatch(r"[-/]\d\d", after[0]) and int(after[0][1:]) > year % 100
    return bool(is_later) and len(_YEAR.findall(after.string)) == 1 and not _STILL.match(after.string, after.end())


def _month_in(spelling: str, language: str) -> Month | None:
    parsed = _parser(language).get_date_data(spelling)
    if parsed.date_obj and parsed.period != "year":
        return Month(parsed.date_obj.year, parsed.date_obj.month)
    return None


@cache
def _parser(language: str) -> "DateDataParser":
    from dateparser.date import DateDataParser  # 20 MB, which a site without a CV never needs

    languages = list(dict.fromkeys(["en", "nb" if language == "no" else language]))
    return DateDataParser(languages=languages, settings={"PARSERS": ["absolute-time"], "PREFER_DAY_OF_MONTH": "first"})
