"""What a visitor is shown before an action, and what they send back."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from corpus_server.actions.action import Action
from corpus_server.actions.fields import checked_value
from corpus_server.actions.inbox import Values
from corpus_server.errors import AskmeError
from corpus_server.settings import MAX_FIELDS

CARD = "ui://askme/proposal"


class CardField(Struct, frozen=True):
    name: str
    kind: str  # "email", "text", "number" or "choice"
    choices: tuple[str, ...]
    value: str | int | float | None  # a model's suggestion


class ProposalCard(Struct, frozen=True):
    id: str
    action: str
    title: str
    promise: str
    slots: Sequence[datetime]
    has_slot: bool
    message_label: str
    needs_message: bool
    fields: list[CardField] | None  # a connected action's, in place of a name, an address and a message
    unasked: bool = False  # the visitor did not ask for this card, so the page offers it in one line


class Form(Struct, frozen=True):
    """What the visitor saw and sent."""

    email: Annotated[str, Meta(max_length=254)] = ""
    message: Annotated[str, Meta(max_length=5000)] = ""
    name: Annotated[str, Meta(max_length=100)] | None = None
    slot: datetime | None = None
    timezone: Annotated[str, Meta(max_length=100)] = ""  # the visitor's, for telling them a call's time
    fields: Annotated[Values, Meta(max_length=MAX_FIELDS)] = {}


def fields_of(action: Action, suggested: Values) -> list[CardField] | None:
    """Return a connected action's fields, filled in with those suggested values that are valid."""
    if not action.connection:
        return None
    fields = []
    for name, kind in action.connection.fields.items():
        value = None
        with suppress(AskmeError):
            value = checked_value(name, kind, suggested.get(name))
        if isinstance(kind, str):
            fields.append(CardField(name, kind, (), value))
        else:
            fields.append(CardField(name, "choice", kind, value))
    return fields
