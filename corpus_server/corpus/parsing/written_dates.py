"""A date in front matter, however it is spelt."""

import re
from datetime import UTC, datetime

from dateutil import parser as dates


def read_date(value: str) -> tuple[str, tuple[str, ...]]:
    """Return a date in ISO form and no warning, or else an empty string and a warning."""
    if not value or re.fullmatch(r"\d{4}", value):
        return value, ()
    if re.fullmatch(r"\d{12,13}", value):  # milliseconds
        return datetime.fromtimestamp(int(value) // 1000, UTC).date().isoformat(), ()
    try:
        return datetime.fromisoformat(value).date().isoformat(), ()
    except ValueError:
        pass
    # The date is read twice, with other defaults and the day and month in the other order. Where the two readings
    # agree, nothing was guessed. A year that comes first, or dots as in 4.3.2024, settle the order.
    is_year_first = bool(re.match(r"\d{4}", value))
    is_dotted = bool(re.match(r"\d\d?\.", value))
    spelled = re.sub("[年月]", "-", value).replace("日", " ")
    try:
        first = dates.parse(spelled, default=datetime(1000, 1, 1), dayfirst=is_dotted, ignoretz=True)
        second = dates.parse(spelled, default=datetime(1004, 3, 2), dayfirst=not is_year_first, ignoretz=True)
    except (ValueError, OverflowError):
        return "", (f"the date `{value}` cannot be read; write it as YYYY-MM-DD",)
    if first == second:
        return first.date().isoformat(), ()
    is_same_month = first.year == second.year and first.month == second.month
    has_no_day = first.day == 1 and second.day == 2  # each reading has its default
    if is_same_month and has_no_day:
        return f"{first:%Y-%m}", ()
    return "", (f"the date `{value}` is ambiguous; write it as YYYY-MM-DD",)
