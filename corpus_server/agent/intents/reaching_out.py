"""A wish to reach the owner. The turn then only proposes an action, in the server's own words."""

from typing import Any, Literal, cast

import msgspec

from corpus_server.agent.turn import Answer, Request
from retrieval_mcp.tools import Arguments, description

_CONNECTED = "You can do that with the card below. Nothing is sent until you confirm it."
A_CARD_MAY_FIT = "The card below may be what you are after. Nothing is sent until you confirm it."
_WORDS = {
    "message": "You can leave a message with the card below. Nothing is sent until you confirm it.",
    "access": "You can ask for access with the card below. Nothing is sent until you confirm it.",
    "call": "You can pick a time on the card below. Nothing is booked until you confirm it.",
}
_PURPOSES = {"message": "leave the owner a message", "access": "ask for more access", "call": "book a call"}


class ProposeAction(Arguments, frozen=True):
    """End the turn by showing the visitor a card for an action that they want. Nothing is done until they confirm."""

    action: str
    fields: dict[str, str | int | float] = msgspec.field(default_factory=dict)


def proposing_tool(request: Request) -> type[Arguments]:
    """Return the `ProposeAction` tool as a model is told of it, with only the actions that this request allows.

    The model learns a connected action's label and fields, never its address.
    """
    own = {
        name: {"label": connection.label, "fields": connection.fields} for name, connection in request.connected.items()
    }
    told = description(ProposeAction)
    for action in request.actions:
        if action in _PURPOSES:
            told += f" `{action}`: {_PURPOSES[action]}."
    fields: list[Any] = [("action", cast(Any, Literal)[request.actions])]
    if own:
        told += f" The owner offers these, by name: {msgspec.json.encode(own).decode()}."
        told += " Put in `fields` only what the visitor has said."
        fields.append(("fields", dict[str, str], {}))
    tool = msgspec.defstruct(
        ProposeAction.__name__, fields, bases=(Arguments,), namespace={"__doc__": told}, frozen=True
    )
    return cast(type[Arguments], tool)


def proposal(asked: ProposeAction, offered: tuple[str, ...]) -> Answer:
    """Return the answer that shows an action's card. If that action is not offered, a message may stand in for it."""
    if asked.action in offered:
        return Answer(_WORDS.get(asked.action, _CONNECTED), proposes=asked.action, suggested=asked.fields)
    if "message" in offered:
        return Answer(f"That isn't offered here. {_WORDS['message']}", proposes="message")
    return Answer("That isn't offered here.")
