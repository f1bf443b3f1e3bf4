"""What an action is, and the ones that every site has. Its fields, such as `has_slot`, decide what it does."""

import hashlib
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from corpus_server.actions.inbox import OPEN, Item, State
from corpus_server.settings import Connection, Rule, Settings

_WHAT_THE_OWNER_GETS = "The owner gets your name, email address and message, with the last questions and answers here."
_WAITS = "Your request is recorded. The owner has not decided yet."
_STORED = "Your message is stored for the owner."
_REFUSALS: dict[int, str] = {
    HTTPStatus.NOT_FOUND: "The service found nothing for this.",
    HTTPStatus.CONFLICT: "The service did not take this: it has it already, or something stands in its way.",
}


class Action(Struct, frozen=True, kw_only=True):
    """Something that a visitor can send: its wording, and the states that its items go through in the inbox.

    A call, for example, is "requested" (`asked`), then "booked" (`agreed`), and may then be "cancelled" (`closing`).
    """

    name: str
    title: str  # on its button
    noun: str  # what an item of it is called
    promise: str  # exactly what confirming will do
    promise_if_asked: str  # the same under the rule `ask`
    rule: Rule = "confirm"  # the default for every role but the public one
    public_rule: Rule = "confirm"
    asked: State = "requested"  # an item's first state under the rule `ask`
    agreed: State  # its state once the owner approves, or from the start under another rule
    closing: State | None = None  # the state that the owner can give it after `agreed`
    once: tuple[State, ...] = OPEN  # while an item is in one of these states, the same content is not stored again
    results: Mapping[State, str]  # what the visitor is told in each state
    message_label: str = ""
    needs_message: bool = False
    has_slot: bool = False  # the visitor picks a time
    grants_role: bool = False
    answered_by_mail: bool = False
    connection: Connection | None = None
    revision: str = ""  # changes with anything that its card rests on

    @property
    def is_lookup(self) -> bool:
        return bool(self.connection and self.connection.kind == "lookup")

    def next_states(self, state: State) -> tuple[State, ...]:
        """Return the states to which the owner can move an item from this one."""
        if state == "requested":
            return self.agreed, "declined"
        if state == self.agreed and self.closing:
            return (self.closing,)
        return ()

    def result(self, item: Item) -> str:
        """Return how an item stands, in the server's own words, so that a request is never called accepted."""
        if item.is_past and item.state == "requested":
            return "This call's time has passed. It was not booked."
        if item.is_past and item.state in OPEN:
            return "This call's time has passed."
        if item.refusal and item.state in ("sent", "failed"):
            return _REFUSALS.get(item.refusal, "The service did not accept this.")
        return self.results.get(item.state, "The owner has declined this request.")


MESSAGE = Action(
    name="message",
    title="Leave a message",
    noun="Message",
    promise=_WHAT_THE_OWNER_GETS,
    promise_if_asked=_WHAT_THE_OWNER_GETS,
    rule="allow",
    public_rule="allow",
    asked="new",
    agreed="new",
    closing="done",
    once=("new", "done"),
    results={"new": _STORED, "done": _STORED},
    message_label="Your message",
    needs_message=True,
)
ACCESS = Action(
    name="access",
    title="Ask for access",
    noun="Request for access",
    promise="",
    promise_if_asked=f"{_WHAT_THE_OWNER_GETS} They decide whether to send you an invite.",
    agreed="approved",
    results={"requested": _WAITS, "approved": "The owner has approved your request, and sends your link by email."},
    message_label="Who you are, and what you are looking for",
    grants_role=True,
    answered_by_mail=True,
)
# No visitor asks for this one. It is how the owner hears that a link was opened.
OPENED = Action(
    name="invite", title="", noun="Link opened", promise="", promise_if_asked="", agreed="opened", results={}
)


def call(settings: Settings) -> Action:
    """Return the action that books a call."""
    terms = f"a {settings.call_minutes}-minute call at the time you pick. {_WHAT_THE_OWNER_GETS}"
    return Action(
        name="call",
        title="Book a call",
        noun="Call",
        promise=f"This books {terms}",
        promise_if_asked=f"This asks the owner for {terms}",
        public_rule="ask",
        agreed="booked",
        closing="cancelled",
        results={
            "requested": "Your request is recorded and the time is held. It is not booked until the owner agrees.",
            "booked": "The call is booked.",
            "cancelled": "The call is cancelled.",
        },
        message_label="What it is about",
        has_slot=True,
        answered_by_mail=True,
    )


def connected(name: str, connection: Connection | None) -> Action:
    """Return the action for a connection. None stands for a removed action, whose old items still need wording."""
    title = connection.label if connection else name
    host = urlsplit(connection.url).hostname if connection else ""
    is_lookup = bool(connection and connection.kind == "lookup")
    what = "what you enter here" if connection and connection.fields else "a request"
    ending = "and shows its reply" if is_lookup else "once"
    effect = f"sends {what} to {host}, {ending}. The owner can see it too."
    once: tuple[State, ...] = ("requested", "queued") if is_lookup else ("requested", "queued", "sent", "unknown")
    return Action(
        name=name,
        title=title,
        noun=title,
        promise=f"This {effect}",
        promise_if_asked=f"If the owner agrees, this {effect}",
        agreed="queued",
        once=once,
        results={
            "requested": _WAITS,
            "queued": "It has not been sent yet, and will be tried again.",
            "sent": "The service has replied." if is_lookup else "It was sent, and the service accepted it.",
            "failed": "It did not go through.",
            "unknown": "It was sent, but no reply came, so it may or may not have gone through. It is not sent again.",
            "cancelled": "It was not sent.",
        },
        connection=connection,
        revision=digest(name, connection),
    )


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]
