"""What becomes of a stored item, and who is told."""

from msgspec.structs import replace

from corpus_server.access.invites import Invites
from corpus_server.access.roles import Role
from corpus_server.actions.inbox import Inbox, Item, State
from corpus_server.actions.outbox import Outbox
from corpus_server.database import Database
from corpus_server.errors import ConflictError
from corpus_server.settings import Action, Settings

_NEXT: dict[tuple[Action, State], tuple[State, ...]] = {
    ("message", "new"): ("done",),
    ("access", "requested"): ("approved", "declined"),
    ("call", "requested"): ("booked", "declined"),
    ("call", "booked"): ("cancelled",),
}


class Decisions:
    """Each is safe to repeat. Mail goes to a visitor only once the owner has had a word in the matter."""

    def __init__(self, settings: Settings, state: Database) -> None:
        self._settings = settings
        self._state = state
        self._inbox, self._outbox, self._invites = Inbox(state), Outbox(state), Invites(state)

    def tell(self, item: Item, *, owner: bool, visitor: bool = False, link: str = "") -> None:
        if self._settings.smtp_url and owner:
            self._outbox.add(item.id, "mail", item.state)
        if self._settings.smtp_url and visitor:
            self._outbox.add(item.id, "reply", item.state, link)
        if self._settings.webhook_url:
            self._outbox.add(item.id, "webhook", item.state)

    def cancel_by_visitor(self, call: Item) -> None:
        with self._state.transaction():
            call = self._current(call)
            if call.is_held:
                was_mailed = any(delivery.channel == "reply" for delivery in self._outbox.of(call.id))
                self._inbox.update(call := replace(call, state="cancelled"))
                self.tell(call, owner=True, visitor=was_mailed)

    def decide(self, item: Item, state: State, link: str = "") -> bool:
        """False if that was already its state."""
        with self._state.transaction():
            item = self._current(item)
            if item.state == state:
                return False
            if state not in _NEXT.get((item.action, item.state), ()):
                raise ConflictError(f"This is already {item.state}.")
            if state == "booked" and item.is_past:
                raise ConflictError("This call's time has passed. Decline it, and write to them instead.")
            self._inbox.update(item := replace(item, state=state))
            # The owner's own calendar must hear of a call.
            self.tell(item, owner=item.action == "call", visitor=item.action != "message", link=link)
        return True

    def approve(self, request: Item, role: Role, token: str) -> str:
        """The new invite's link. With the same token, it is given again."""
        link = f"{self._settings.site_url}/i/{token}"
        with self._state.transaction():
            if self.decide(request, "approved", link):
                self._invites.create(role, label=request.name or request.email, token=token)
            elif not self._invites.by_token(token):
                raise ConflictError("This is already approved. To give them another link, make a new invite.")
        return link

    def _current(self, item: Item) -> Item:
        if not (current := self._inbox.get(item.id)):
            raise ConflictError("This has been deleted.")
        return current
