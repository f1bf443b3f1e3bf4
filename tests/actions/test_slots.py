"""The times at which a call is offered, around the change to summer time on 29 March 2026."""

from datetime import UTC, datetime, timedelta

import pytest
from harness import write

from corpus_server.actions.calls.slots import calendar_trouble, free_slots
from corpus_server.configuration import load_settings
from corpus_server.settings import Settings

NOW = datetime(2026, 3, 22, 12, tzinfo=UTC)
MONDAYS = {"mon": "9:00-10:00"}
# Busy from 9:30 each Monday, and all day on 6 April.
BUSY = """BEGIN:VCALENDAR
BEGIN:VEVENT
UID:a
DTSTART;TZID=Europe/Stockholm:20260105T093000
DTEND;TZID=Europe/Stockholm:20260105T094500
RRULE:FREQ=WEEKLY
END:VEVENT
BEGIN:VEVENT
UID:b
DTSTART;VALUE=DATE:20260406
END:VEVENT
END:VCALENDAR"""
BUSY_PERIODS = """BEGIN:VCALENDAR
BEGIN:VFREEBUSY
FREEBUSY:20260323T080000Z/PT30M,20260330T070000Z/20260330T080000Z
END:VFREEBUSY
END:VCALENDAR"""


@pytest.fixture
def slots_beside(tmp_path):
    """A function from a calendar's text to the free Monday slots, as day and time in UTC."""

    def slots(calendar):
        file = tmp_path / "busy.ics"
        file.write_bytes(calendar.encode())
        settings = Settings(hours=MONDAYS, timezone="Europe/Stockholm", busy_calendar=str(file))
        return [f"{slot:%d %H:%M}" for slot in free_slots(settings, [], NOW)]

    return slots


@pytest.mark.parametrize(
    "calendar",
    [
        BUSY,
        "\ufeff" + BUSY.replace("\n", "\r\n"),
        BUSY.replace("\n", " \r\n"),
        BUSY.replace("Europe/Stockholm", "GMT \n Standard Time").replace("T09", "T08"),
    ],
    ids=["clean", "byte-order mark", "trailing spaces", "folded Windows zone"],
)
def test_slots_avoid_events_by_the_owners_clock(slots_beside, calendar):
    assert slots_beside(calendar) == ["23 08:00", "30 07:00"]


def test_slots_avoid_busy_periods(slots_beside):
    assert slots_beside(BUSY_PERIODS)[:2] == ["23 08:30", "06 07:00"]


def test_a_calendar_that_cannot_be_read_leaves_no_slots(slots_beside):
    assert slots_beside("nonsense") == []


def test_a_calendar_that_is_missing_stops_only_the_calls(tmp_path):
    write(tmp_path, {"notes/a.md": "Text.", "askme.toml": 'hours = {mon = "09:00-10:00"}\nbusy_calendar = "busy.ics"'})
    settings = load_settings({}, {}, tmp_path)
    assert free_slots(settings, [], NOW) == []
    assert "No calls are offered" in calendar_trouble(settings)


def test_the_hour_that_summer_time_skips_has_no_slots():
    settings = Settings(hours={"sun": "01:00-04:00"}, timezone="Europe/Stockholm")
    midnight = datetime(2026, 3, 29, tzinfo=UTC)
    that_night = [slot for slot in free_slots(settings, [], NOW) if slot.day == 29]
    assert that_night == [midnight + timedelta(minutes=minutes) for minutes in (0, 30, 60, 90)]
