"""A call as an iCalendar file."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from corpus_server.actions.inbox import Item, State
from corpus_server.settings import Settings

# Each with its SEQUENCE, by which a calendar knows the later of two files.
_STATUS: dict[State, tuple[str, int]] = {"requested": ("TENTATIVE", 0), "booked": ("CONFIRMED", 1)}
_ENDED = ("CANCELLED", 2)


def method(call: Item) -> str:
    return "REQUEST" if call.state in _STATUS else "CANCEL"


def media_type(call: Item) -> str:
    return f"text/calendar; method={method(call)}; charset=utf-8"


def calendar_file(call: Item, settings: Settings, owner: str, *, for_owner: bool, mailed: bool = False) -> bytes:
    """A stranger who merely asks for a call does not learn the owner's address."""
    import icalendar

    host = urlsplit(settings.site_url).hostname or ""
    known = settings.sender if for_owner or mailed or call.state == "booked" else ""
    status, sequence = _STATUS.get(call.state, _ENDED)
    event, calendar = icalendar.Event(), icalendar.Calendar()
    fields = {
        "uid": f"{call.id}@askme",
        "dtstamp": datetime.now(UTC),
        "dtstart": call.span[0],
        "dtend": call.span[1],
        "summary": f"Call with {call.name or call.email}" if for_owner else f"Call with {owner or host}",
        "description": f"{call.email}\n\n{call.message}" if for_owner else f"{settings.site_url}/calls/{call.key}",
        "status": status,
        "sequence": sequence,
    }
    for name, value in fields.items():
        event.add(name, value)
    event.add("organizer", f"mailto:{known or f'no-reply@{host}'}", {"CN": owner or host})
    named = {"CN": call.name} if for_owner and call.name else {}
    event.add("attendee", f"mailto:{call.email}", {"PARTSTAT": "ACCEPTED", "RSVP": "FALSE", **named})
    for name, value in (("prodid", "-//askme//EN"), ("version", "2.0"), ("method", method(call))):
        calendar.add(name, value)
    calendar.add_component(event)
    return bytes(calendar.to_ical())
