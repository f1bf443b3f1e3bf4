"""How many of the owner's call slots one person may hold, and one party: an invite, or else an IP address."""

import re
from collections.abc import Sequence

from corpus_server.actions.inbox import Item

MAX_FOR_A_PERSON = 2
MAX_FOR_A_PARTY = 4


class SlotHolds:
    def __init__(self) -> None:
        self._parties: dict[str, str] = {}  # by the call's id. In memory alone, as no IP address is stored.

    def take(self, call: Item, party: str, held: Sequence[Item]) -> str:
        """Count a call against its sender's limits. Return why it is refused, or nothing."""
        own = [
            other for other in held if other.visitor == call.visitor or _mailbox(other.email) == _mailbox(call.email)
        ]
        if len(own) >= MAX_FOR_A_PERSON:
            return f"One person can hold at most {MAX_FOR_A_PERSON} calls. Cancel one first."
        self._parties = {other.id: self._parties[other.id] for other in held if other.id in self._parties}
        if party and list(self._parties.values()).count(party) >= MAX_FOR_A_PARTY:
            return f"{MAX_FOR_A_PARTY} calls are already held from your network or invite. Leave a message instead."
        self._parties[call.id] = party
        return ""


def _mailbox(address: str) -> str:
    """Return an email address without its `+` tag: `Ann+jobs@example.org` becomes `ann@example.org`."""
    return re.sub(r"\+[^@]*@", "@", address.casefold())
