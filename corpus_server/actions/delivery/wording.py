"""The mail about an item."""

from email.message import EmailMessage
from email.utils import formatdate
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from corpus_server.actions.action import Action
from corpus_server.actions.calls.calendar_file import calendar_file, how_it_takes_place, method
from corpus_server.actions.delivery.outbox import Delivery
from corpus_server.actions.inbox import Item
from corpus_server.settings import Settings


def when(item: Item, zone: str) -> str:
    start, _ = item.span
    return f"{start.astimezone(ZoneInfo(zone)):%A %d %B %Y, %H:%M} ({zone})"


def mail(delivery: Delivery, item: Item, action: Action, settings: Settings, owner: str) -> EmailMessage:
    """Return the mail for one delivery, to the owner or the visitor. One about a call has a calendar file."""
    item = replace(item, state=delivery.event)  # as it was when the mail was queued
    is_to_owner = delivery.channel == "mail"  # the channel of mail to a visitor is "reply"
    topic = f"{action.noun} {item.state}" if action.has_slot else action.noun
    message = EmailMessage()
    message["From"] = settings.sender
    if is_to_owner:
        message["To"] = settings.notify_email
        message["Reply-To"] = item.email or settings.notify_email
        subject = f"{topic}: {item.email or item.name}".rstrip(": ")
        paragraphs = _to_the_owner(item, action, settings)
    else:
        message["To"] = item.email
        message["Reply-To"] = settings.notify_email
        subject = f"{topic}: {owner}" if owner else f"{topic} at {settings.site_url}"
        paragraphs = _to_a_visitor(item, action, settings, owner, delivery.link)
    message["Subject"] = " ".join(subject.split())
    message["Message-ID"] = f"<{delivery.id}@askme.invalid>"
    message["Date"] = formatdate(usegmt=True)
    message.set_content("\n\n".join(filter(None, paragraphs)), cte="quoted-printable")
    if action.has_slot:
        calendar = calendar_file(item, settings, owner, for_owner=is_to_owner)
        params = {"method": method(item), "charset": "utf-8"}
        message.add_attachment(calendar, maintype="text", subtype="calendar", filename="call.ics", params=params)
    return message


def _to_the_owner(item: Item, action: Action, settings: Settings) -> list[str]:
    """Return the paragraphs that tell the owner of an item. Some may be empty."""
    sender = f"{item.name} <{item.email}>".strip() if item.email else item.name
    paragraphs = [f"{sender or 'A visitor'}, as {item.role}"]
    if action.has_slot:
        paragraphs.append(when(item, settings.timezone))
    paragraphs.append(item.message)
    paragraphs.append("\n".join(f"{name}: {value}" for name, value in item.fields.items()))
    if action.connection:
        paragraphs.append(action.result(item))
    paragraphs.append(f"{settings.site_url}/admin/inbox")
    if item.summary:
        paragraphs.append(f"An AI's summary: {item.summary}")
    paragraphs.append(item.transcript)
    return paragraphs


def _to_a_visitor(item: Item, action: Action, settings: Settings, owner: str, link: str) -> list[str]:
    """Return paragraphs that hold nothing which the visitor typed, so that no mail can carry a stranger's words."""
    if not action.has_slot:
        return [f"About your request to {owner or settings.site_url}:", action.result(item), link]
    zones = dict.fromkeys(filter(None, [item.timezone, settings.timezone]))
    return [
        f"About your call with {owner or settings.site_url}:",
        action.result(item),
        "\n".join(when(item, zone) for zone in zones),
        how_it_takes_place(item, settings, owner),
        f"{settings.site_url}/calls/{item.key}",
    ]
