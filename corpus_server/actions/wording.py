"""What the site says about actions. The server words it all, so a request is never called accepted."""

from datetime import UTC, datetime
from email.message import EmailMessage
from email.utils import formatdate
from zoneinfo import ZoneInfo

from corpus_server.actions.inbox import Item
from corpus_server.actions.outbox import Delivery
from corpus_server.settings import Action, Rule, Settings

TITLES: dict[Action, str] = {"message": "Leave a message", "access": "Ask for access", "call": "Book a call"}
_SHARED = "The owner gets your name, email address and message, with the last questions and answers here."
_RESULTS = {
    ("message", "new"): "Your message is stored for the owner.",
    ("message", "done"): "Your message is stored for the owner.",
    ("access", "requested"): "Your request is recorded. The owner has not decided yet.",
    ("access", "approved"): "The owner has approved your request.",
    ("call", "requested"): "Your request is recorded and the time is held. It is not booked until the owner agrees.",
    ("call", "booked"): "The call is booked.",
    ("call", "cancelled"): "The call is cancelled.",
}


def promise(action: Action, rule: Rule, settings: Settings) -> str:
    """Exactly what confirming will do."""
    if action == "call":
        effect = "asks the owner for" if rule == "ask" else "books"
        return f"This {effect} a {settings.call_minutes}-minute call at the time you pick. {_SHARED}"
    return _SHARED + (" They decide whether to send you an invite." if action == "access" else "")


def result(item: Item) -> str:
    return _RESULTS.get((item.action, item.state), "The owner has declined this request.")


def when(item: Item, settings: Settings) -> str:
    return f"{item.span[0].astimezone(ZoneInfo(settings.timezone)):%A %d %B %Y, %H:%M} ({settings.timezone})"


def calendar_file(item: Item, settings: Settings, *, for_owner: bool) -> bytes:
    import icalendar

    ended = item.state in ("cancelled", "declined")
    event, calendar = icalendar.Event(), icalendar.Calendar()
    fields = {
        "uid": f"{item.id}@askme",
        "dtstamp": datetime.now(UTC),
        "dtstart": item.span[0],
        "dtend": item.span[1],
        "summary": f"Call with {item.name or item.email}" if for_owner else f"Call booked at {settings.site_url}",
        "description": f"{item.email}\n\n{item.message}" if for_owner else f"{settings.site_url}/calls/{item.key}",
        "status": "CANCELLED" if ended else "CONFIRMED" if item.state == "booked" else "TENTATIVE",
        "sequence": 2 if ended else int(item.state == "booked"),
    }
    for name, value in fields.items():
        event.add(name, value)
    calendar.add("prodid", "-//askme//EN")
    calendar.add("version", "2.0")
    calendar.add_component(event)
    return bytes(calendar.to_ical())


def mail(delivery: Delivery, item: Item, settings: Settings) -> EmailMessage:
    """Mail to a visitor holds none of what they typed, so that it cannot carry a stranger's words."""
    to_owner = delivery.channel == "mail"
    topic = {"message": "Message", "access": "Request for access", "call": f"Call {delivery.event}"}[item.action]
    message = EmailMessage()
    message["From"] = settings.mail_from or settings.notify_email
    message["To"] = settings.notify_email if to_owner else item.email
    message["Reply-To"] = item.email if to_owner else settings.notify_email
    message["Subject"] = f"{topic}: {item.email}" if to_owner else f"{topic} at {settings.site_url}"
    message["Message-ID"] = f"<{delivery.id}@askme.invalid>"
    message["Date"] = formatdate(usegmt=True)
    time = when(item, settings) if item.action == "call" else ""
    if to_owner:
        summary = item.summary and f"An AI's summary: {item.summary}"
        sender = f"{item.name} <{item.email}>, as {item.role}"
        parts = [sender, time, item.message, f"{settings.site_url}/admin/inbox", summary, item.transcript]
    else:
        parts = [result(item), time, delivery.link or f"{settings.site_url}/calls/{item.key}"]
    message.set_content("\n\n".join(filter(None, parts)), cte="quoted-printable")
    if item.action == "call":
        calendar = calendar_file(item, settings, for_owner=to_owner)
        message.add_attachment(calendar, maintype="text", subtype="calendar", filename="call.ics")
    return message
