"""A wish to reach the owner. The turn then only proposes an action, in the server's own words."""

from corpus_server.agent.turn import Answer
from corpus_server.settings import Action
from retrieval_mcp.tools import Arguments

_WORDS: dict[Action, str] = {
    "message": "You can leave a message with the card below. Nothing is sent until you confirm it.",
    "access": "You can ask for access with the card below. Nothing is sent until you confirm it.",
    "call": "You can pick a time on the card below. Nothing is booked until you confirm it.",
}


class ProposeAction(Arguments, frozen=True):
    """End the turn by showing the visitor a card with which to leave the owner a message, ask for more access,
    or book a call. Use it when they want the owner in person. It does nothing until they confirm it."""

    action: Action


def proposal(action: Action, offered: tuple[Action, ...]) -> Answer:
    if action in offered:
        return Answer(_WORDS[action], proposes=action)
    if "message" in offered:
        return Answer(f"That isn't offered here. {_WORDS['message']}", proposes="message")
    return Answer("That isn't offered here.")
