"""When a call can be booked: the weekly hours, less the busy times."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from corpus_server.errors import AskmeError
from corpus_server.settings import WEEKDAYS, Settings

log = logging.getLogger(__name__)
NOTICE = timedelta(hours=12)  # no slot that starts sooner is offered
DAYS_AHEAD = 21
MAX_CALENDAR_BYTES = 10_000_000

Span = tuple[datetime, datetime]


def free_slots(settings: Settings, taken: Sequence[Span], now: datetime) -> list[datetime]:
    """Return the starts of the free slots, in UTC. There are none if the busy times cannot be read."""
    zone = ZoneInfo(settings.timezone)
    length = timedelta(minutes=settings.call_minutes)
    today = now.astimezone(zone).date()
    try:
        busy = [*taken, *busy_times(settings, today)]
    except AskmeError as error:
        log.error("%s", error)
        return []
    free = set()
    for days in range(DAYS_AHEAD + 1):
        for start in _starts(settings, today + timedelta(days), zone):
            is_busy = any(begins < start + length and start < ends for begins, ends in busy)
            if start >= now + NOTICE and not is_busy:
                free.add(start)
    return sorted(free)


def busy_times(settings: Settings, today: date) -> list[Span]:
    if not settings.busy_calendar:
        return []
    try:
        file = Path(settings.busy_calendar)
        return _busy(file, file.stat().st_mtime_ns, ZoneInfo(settings.timezone), today)
    except Exception as error:  # the parsers share no base class
        cause = f"{settings.busy_calendar} cannot be read as a calendar: {error!s:.200}"
        raise AskmeError(f"No calls are offered, because {cause}") from error


def calendar_trouble(settings: Settings) -> str:
    try:
        busy_times(settings, datetime.now(ZoneInfo(settings.timezone)).date())
    except AskmeError as error:
        return str(error)
    return ""


def _starts(settings: Settings, day: date, zone: ZoneInfo) -> Iterator[datetime]:
    """Yield the starts of a day's slots.

    They are stepped in UTC, so a clock change neither repeats one nor invents one.
    """
    length = timedelta(minutes=settings.call_minutes)
    for span in filter(None, settings.hours.get(WEEKDAYS[day.weekday()], "").split(",")):
        clocks = (time.fromisoformat(clock.strip().zfill(5)) for clock in span.split("-"))
        start, end = (datetime.combine(day, clock, zone).astimezone(UTC) for clock in clocks)
        while start + length <= end:
            yield start
            start += length


@lru_cache(maxsize=2)
def _busy(file: Path, modified: int, zone: ZoneInfo, today: date) -> list[Span]:
    """Return the busy times in a calendar file, with its repeating events spelled out.

    `modified` is only part of the cache's key, so that a changed file is read again.
    """
    import icalendar
    import recurring_ical_events

    def moment(value: date) -> datetime:
        """Return a time with a zone. A bare date means its midnight, and the owner's zone is the default."""
        exact = value if isinstance(value, datetime) else datetime.combine(value, time())
        return exact if exact.tzinfo else exact.replace(tzinfo=zone)

    if file.stat().st_size > MAX_CALENDAR_BYTES:
        raise ValueError(f"it passes the limit of {MAX_CALENDAR_BYTES // 1_000_000} MB")
    # Drop the spaces at the end of each line, unless the line is folded, and so goes on in the next.
    text = re.sub(r"(?m)[ \t]+$(?!\n[ \t])", "", file.read_text(encoding="utf-8-sig"))
    calendar = icalendar.Calendar.from_ical(text)
    if calendar.name != "VCALENDAR":
        raise ValueError("it does not begin with BEGIN:VCALENDAR")
    events = recurring_ical_events.of(calendar).between(today - timedelta(2), today + timedelta(DAYS_AHEAD + 3))
    blocking = (
        event for event in events if event.get("TRANSP") != "TRANSPARENT" and event.get("STATUS") != "CANCELLED"
    )
    # Beside events, a calendar may list bare periods, as FREEBUSY lines.
    lines = []
    for part in calendar.walk("VFREEBUSY"):
        lines += [value for name, value in part.property_items() if name == "FREEBUSY"]
    periods: list[Any] = [line for line in lines if getattr(line, "params", {}).get("FBTYPE") != "FREE"]
    return [(moment(busy.start), moment(busy.end)) for busy in (*blocking, *periods)]
