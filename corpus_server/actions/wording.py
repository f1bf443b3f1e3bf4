"""What the site says about actions. The server words it all, so a request is never called accepted."""

from email.message import EmailMessage
from email.utils import formatdate
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from corpus_server.actions.calendar_file import calendar_file, method
from corpus_server.actions.inbox import OPEN, Item
from corpus_server.actions.outbox import Delivery
from corpus_server.settings import Action, Rule, Settings

TITLES: dict[Action, str] = {"message": "Leave a message", "access": "Ask for access", "call": "Book a call"}
_SHARED = "The owner gets your name, email address and message, with the last questions and answers here."
_RESULTS = {
    ("message", "new"): "Your message is stored for the owner.",
    ("message", "done"): "Your message is stored for the owner.",
    ("access", "requested"): "Your request is recorded. The owner has not decided yet.",
    ("access", "approved"): "The owner has approved your request, and sends your link by email.",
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
    if item.is_past and item.state in OPEN:
        return "This call's time has passed." + " It was not booked." * (item.state == "requested")
    return _RESULTS.get((item.action, item.state), "The owner has declined this request.")


def when(item: Item, settings: Settings) -> str:
    return f"{item.span[0].astimezone(ZoneInfo(settings.timezone)):%A %d %B %Y, %H:%M} ({settings.timezone})"


def mail(delivery: Delivery, item: Item, settings: Settings, owner: str) -> EmailMessage:
    """Mail to a visitor holds none of what they typed, so that it cannot carry a stranger's words."""
    item, to_owner = replace(item, state=delivery.event), delivery.channel == "mail"
    topic = {"message": "Message", "access": "Request for access", "call": f"Call {item.state}"}[item.action]
    message = EmailMessage()
    message["From"] = settings.sender
    message["To"] = settings.notify_email if to_owner else item.email
    message["Reply-To"] = item.email if to_owner else settings.notify_email
    message["Subject"] = f"{topic}: {item.email}" if to_owner else f"{topic} at {settings.site_url}"
    message["Message-ID"] = f"<{delivery.id}@askme.invalid>"
    message["Date"] = formatdate(usegmt=True)
    time, page = (when(item, settings), f"{settings.site_url}/calls/{item.key}") if item.action == "call" else ("", "")
    if to_owner:
        summary = item.summary and f"An AI's summary: {item.summary}"
        sender = f"{item.name} <{item.email}>, as {item.role}"
        parts = [sender, time, item.message, f"{settings.site_url}/admin/inbox", summary, item.transcript]
    else:
        parts = [result(item), time, delivery.link or page]
    message.set_content("\n\n".join(filter(None, parts)), cte="quoted-printable")
    if item.action == "call":
        calendar = calendar_file(item, settings, owner, for_owner=to_owner, mailed=True)
        params = {"method": method(item), "charset": "utf-8"}
        message.add_attachment(calendar, maintype="text", subtype="calendar", filename="call.ics", params=params)
    return message
