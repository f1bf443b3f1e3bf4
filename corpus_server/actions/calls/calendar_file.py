"""A call as an iCalendar file."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from corpus_server.actions.inbox import Item, State
from corpus_server.settings import Settings

# A call's STATUS and SEQUENCE in each state. By the SEQUENCE, a calendar knows the later of two files.
_STATUS: dict[State, tuple[str, int]] = {"requested": ("TENTATIVE", 0), "booked": ("CONFIRMED", 1)}
_ENDED = ("CANCELLED", 2)


def method(call: Item) -> str:
    return "REQUEST" if call.state in _STATUS else "CANCEL"


def media_type(call: Item) -> str:
    return f"text/calendar; method={method(call)}; charset=utf-8"


def how_it_takes_place(call: Item, settings: Settings, owner: str) -> str:
    """Return how a booked call takes place. Until then it is empty: `call_place` may be a private number or link."""
    if call.state != "booked":
        return ""
    return settings.call_place or f"{owner or 'The owner'} has your email address, to tell you how it takes place."


def calendar_file(call: Item, settings: Settings, owner: str, *, for_owner: bool) -> bytes:
    """Return the call as an invitation from the site, since calendars add nothing for whoever is the organiser.

    A visitor's file never has the owner's address.
    """
    import icalendar

    host = urlsplit(settings.site_url).hostname or ""
    status, sequence = _STATUS.get(call.state, _ENDED)
    event = icalendar.Event()
    event.add("uid", f"{call.id}@askme")
    event.add("dtstamp", datetime.now(UTC))
    start, end = call.span
    event.add("dtstart", start)
    event.add("dtend", end)
    event.add("status", status)
    event.add("sequence", sequence)
    event.add("organizer", f"mailto:no-reply@{host}", {"CN": owner or host})
    attending = {"PARTSTAT": "ACCEPTED", "RSVP": "FALSE"}
    if for_owner:
        event.add("summary", f"Call with {call.name or call.email}")
        event.add("description", f"{call.email}\n\n{call.message}")
        event.add("attendee", f"mailto:{call.email}", attending | {"CN": call.name or call.email})
    else:
        event.add("summary", f"Call with {owner or host}")
        page = f"{settings.site_url}/calls/{call.key}"
        event.add("description", f"{how_it_takes_place(call, settings, owner)}\n\n{page}".strip())
        event.add("attendee", f"mailto:{call.email}", attending)
    if for_owner and settings.notify_email:
        event.add("attendee", f"mailto:{settings.notify_email}", attending | {"CN": owner or host})
    if settings.call_place and call.state == "booked":
        event.add("location", settings.call_place)
    calendar = icalendar.Calendar()
    calendar.add("prodid", "-//askme//EN")
    calendar.add("version", "2.0")
    calendar.add("method", method(call))
    calendar.add_component(event)
    return bytes(calendar.to_ical())
