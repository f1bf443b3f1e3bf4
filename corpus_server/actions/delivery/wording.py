"""The mail about an item."""

from email.message import EmailMessage
from email.utils import formatdate
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from corpus_server.actions.action import Action
from corpus_server.actions.calls.calendar_file import calendar_file, method
from corpus_server.actions.delivery.outbox import Delivery
from corpus_server.actions.inbox import Item
from corpus_server.settings import Settings


def when(item: Item, settings: Settings) -> str:
    return f"{item.span[0].astimezone(ZoneInfo(settings.timezone)):%A %d %B %Y, %H:%M} ({settings.timezone})"


def mail(delivery: Delivery, item: Item, action: Action, settings: Settings, owner: str) -> EmailMessage:
    """Mail to a visitor holds none of what they typed, so that it cannot carry a stranger's words."""
    item, to_owner = replace(item, state=delivery.event), delivery.channel == "mail"
    topic = f"{action.noun} {item.state}" if action.has_slot else action.noun
    message = EmailMessage()
    message["From"] = settings.sender
    message["To"] = settings.notify_email if to_owner else item.email
    message["Reply-To"] = item.email if to_owner and item.email else settings.notify_email
    message["Subject"] = (
        " ".join(f"{topic}: {item.email or item.name}".split()) if to_owner else f"{topic} at {settings.site_url}"
    )
    message["Message-ID"] = f"<{delivery.id}@askme.invalid>"
    message["Date"] = formatdate(usegmt=True)
    time, page = (when(item, settings), f"{settings.site_url}/calls/{item.key}") if action.has_slot else ("", "")
    if to_owner:
        summary = item.summary and f"An AI's summary: {item.summary}"
        sender = f"{item.name} <{item.email}>, as {item.role}".replace(" <>", "")
        fields = "\n".join(f"{name}: {value}" for name, value in item.fields.items())
        parts = [sender, time, item.message, fields, f"{settings.site_url}/admin/inbox", summary, item.transcript]
    else:
        parts = [action.result(item), time, delivery.link or page]
    message.set_content("\n\n".join(filter(None, parts)), cte="quoted-printable")
    if action.has_slot:
        calendar = calendar_file(item, settings, owner, for_owner=to_owner, mailed=True)
        params = {"method": method(item), "charset": "utf-8"}
        message.add_attachment(calendar, maintype="text", subtype="calendar", filename="call.ics", params=params)
    return message
