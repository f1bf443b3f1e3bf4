"""What becomes of a stored item, and who is told."""

import time
from typing import get_args

from msgspec.structs import replace

from corpus_server.access.invites import Invite, Invites
from corpus_server.access.roles import Role
from corpus_server.access.tokens import new_id, new_token
from corpus_server.actions.action import OPENED
from corpus_server.actions.delivery.outbox import Outbox
from corpus_server.actions.fields import checked_values
from corpus_server.actions.inbox import Carried, Inbox, Item, State
from corpus_server.actions.registry import Registry
from corpus_server.database import Database
from corpus_server.errors import ConflictError
from corpus_server.library.library import Library


class Decisions:
    """Moves items from state to state. Each step is safe to repeat.

    A visitor gets no mail about an item until the owner has decided on it.
    """

    def __init__(self, library: Library, state: Database, registry: Registry) -> None:
        self._library = library
        self._state = state
        self._registry = registry
        self._inbox = Inbox(state)
        self._outbox = Outbox(state)
        self._invites = Invites(state)

    def announce(self, item: Item, *, owner: bool, visitor: bool = False, link: str = "") -> None:
        """Queue the deliveries for an item's new state: a connected action's call, or else mail and the webhook.

        `owner` and `visitor` say who gets mail. `link` is an approved invite's, for the visitor's mail.
        """
        if item.state == "queued":
            return self._outbox.add(item.id, "action", item.state)
        if self._library.settings.smtp_url and owner:
            self._outbox.add(item.id, "mail", item.state)
        if self._library.settings.smtp_url and visitor:
            self._outbox.add(item.id, "reply", item.state, link)
        if self._library.settings.webhook_url:
            self._outbox.add(item.id, "webhook", item.state)
        return None

    def tell_opened(self, invite: Invite) -> None:
        item = Item(new_id(), new_token(), "", None, invite.snapshot.name, OPENED.name, OPENED.agreed, time.time())
        item = replace(item, name=invite.label or invite.id)
        self._inbox.add(item)
        self.announce(item, owner=True)

    def cancel_by_visitor(self, call: Item) -> None:
        with self._state.transaction():
            call = self._current(call)
            if call.is_held:
                was_mailed = any(delivery.channel == "reply" for delivery in self._outbox.of(call.id))
                call = replace(call, state="cancelled")
                self._inbox.update(call)
                self.announce(call, owner=True, visitor=was_mailed)

    def decide(self, item: Item, state: State, link: str = "") -> bool:
        """Put an item in a state, and tell whoever should know. Return False if that was already its state."""
        with self._state.transaction():
            action = self._registry.get(item.action)
            item = self._current(item)
            if item.state == state or (state == "queued" and item.state in get_args(Carried)):
                return False
            if state not in action.next_states(item.state):
                raise ConflictError(f"This is already {item.state}.")
            if state == "booked" and item.is_past:
                raise ConflictError("This call's time has passed. Decline it, and write to them instead.")
            item = replace(item, state=state)
            self._inbox.update(item)
            self.announce(item, owner=action.has_slot, visitor=action.answered_by_mail, link=link)
        return True

    def approve(self, request: Item, role: Role, token: str) -> str:
        """Make the invite that was asked for, and return its link. A repeat with the same token returns that link."""
        link = f"{self._library.settings.site_url}/i/{token}"
        with self._state.transaction():
            if self.decide(request, "approved", link):
                invite, _ = self._invites.create(role, label=request.name or request.email, token=token)
                self._inbox.update(replace(self._current(request), granted=invite.id))
            elif not self._invites.active_by_token(token):
                raise ConflictError("This is already approved. To give them another link, make a new invite.")
        return link

    def send_again(self, delivery_id: str) -> bool:
        """Queue a delivery again, and return whether that was allowed. A connected action uses its present settings."""
        with self._state.transaction():
            delivery = self._outbox.get(delivery_id)
            item = self._inbox.get(delivery.item) if delivery else None
            if not delivery or not item or not delivery.may_be_repeated:
                return False
            if delivery.channel == "action":
                action = self._registry.get(item.action)
                if not action.connection:
                    raise ConflictError(f"There is no longer an action {item.action}.")
                if self._inbox.has_twin(item, action.once):
                    raise ConflictError("The same values have been sent since, so this is not sent again.")
                checked_values(action.connection, item.fields)
                self._inbox.update(replace(item, state="queued", revision=action.revision))
                self._inbox.add_result(item.id, {}, refusal=0)
            self._outbox.repeat(delivery)
        return True

    def _current(self, item: Item) -> Item:
        current = self._inbox.get(item.id)
        if not current:
            raise ConflictError("This has been deleted.")
        return current
