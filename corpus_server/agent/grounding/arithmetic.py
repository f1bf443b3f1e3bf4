"""The sums, differences and spans of dates that follow from a few sentences."""

import calendar
import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import combinations

from msgspec import Struct

from corpus_server.agent.grounding.tokens import MONTH, Token, read

MAX_OPERANDS = 8
MONTHS_A_YEAR = 12
_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24, "year": 365 * 24}
_ONGOING = re.compile(r"(?i)\b(?:since|present|now|current)\b")
ROUNDING = Decimal("0.1")  # the share by which a converted figure may be rounded: 13 months is about 1 year


class _Moment(Struct, frozen=True):
    year: int
    month: int = 0  # 0 if it is not given

    def __str__(self) -> str:
        return f"{calendar.month_name[self.month]} {self.year}".strip()


def worked_out(figure: Token, premise: str, today: date) -> str:
    """Return as a sentence how a figure follows from a premise, or nothing.

    For "3 years" and a premise with 2016 and 2019, that is "From 2016 to 2019 is 3 years." The entailment model then
    judges whether the claim says it of the right thing.
    """
    if figure.kind != "number" or not _is_amount(figure):
        return ""
    amounts = [token for token in read(premise, "en") if token.kind == "number" and _is_amount(token)][:MAX_OPERANDS]
    results = [*_spans(figure.unit, premise, today), *_totals(figure.unit, amounts), *_converted(figure.unit, amounts)]
    said = f"{figure.text} {figure.unit}s" if figure.unit in _HOURS else figure.text
    return next((wording.format(said) for value, wording in results if value == Decimal(figure.term)), "")


def _is_amount(token: Token) -> bool:
    return token.term.replace(".", "", 1).isdecimal()


def _totals(unit: str, amounts: Sequence[Token]) -> Iterator[tuple[Decimal, str]]:
    """Yield the sum and the difference of each pair of amounts whose units agree with `unit`, with their wordings."""
    for amount, other in combinations(amounts, 2):
        if len({unit, amount.unit, other.unit} - {""}) <= 1:
            yield Decimal(amount.term) + Decimal(other.term), "That is {} in all."
            yield abs(Decimal(amount.term) - Decimal(other.term)), "That leaves a difference of {}."


def _converted(unit: str, amounts: Sequence[Token]) -> Iterator[tuple[Decimal, str]]:
    """Yield each length of time that comes close to a whole number in `unit`, with its wording."""
    for amount in amounts:
        if unit in _HOURS and amount.unit in _HOURS:
            exact = Decimal(amount.term) * _HOURS[amount.unit] / _HOURS[unit]
            if abs(exact - round(exact)) <= exact * ROUNDING:
                yield Decimal(round(exact)), f"{amount.text} {amount.unit}s is about {{}}."


def _spans(unit: str, premise: str, today: date) -> Iterator[tuple[float, str]]:
    """Yield the lengths in `unit` between each pair of a premise's dates, with their wordings."""
    moments = _moments(read(premise, "en"))[:MAX_OPERANDS]
    if _ONGOING.search(premise):
        moments.append(_Moment(today.year, today.month))
    for pair in combinations(moments, 2):
        start, end = sorted(pair, key=lambda moment: (moment.year, moment.month))
        months = (end.year - start.year) * MONTHS_A_YEAR
        if start.month and end.month:
            months += end.month - start.month
        # People count the last month in or out, and round a year down, to the nearest or to the nearest half.
        years = months / MONTHS_A_YEAR
        lengths: dict[str, set[float]] = {
            "month": {months, months + 1},
            "year": {int(years), round(years), round(years * 2) / 2},
        }
        yield from ((length, f"From {start} to {end} is {{}}.") for length in lengths.get(unit, ()))


def _moments(premise: Sequence[Token]) -> list[_Moment]:
    """Return the dates in a premise.

    A month takes the next year that is named, as in "between January and May 2024".
    """
    moments: list[_Moment] = []
    months: list[int] = []
    for token in premise:
        if token.unit == MONTH:
            months.append(list(calendar.month_name).index(token.term.capitalize()))
        elif token.kind == "year":
            moments += [_Moment(int(token.term), month) for month in months or [0]]
            months = []
    return moments
