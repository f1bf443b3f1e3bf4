"""Takes visitors' proposals, confirmations and messages, and the owner's decisions on them."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from corpus_server.access.invites import Invites
from corpus_server.access.roles import Role
from corpus_server.access.scope import Audience, Scope
from corpus_server.access.tokens import hashed, new_id, new_token
from corpus_server.actions import policy, wording
from corpus_server.actions.inbox import Inbox, Item, State
from corpus_server.actions.outbox import Outbox
from corpus_server.actions.proposals import Proposal, Proposals
from corpus_server.actions.slots import free_slots
from corpus_server.conversations import recall
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.corpus.text import shorten
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.settings import Action, Settings

CARD = "ui://askme/proposal"
TRANSCRIPT_TURNS = 8
MAX_ITEMS_A_CONVERSATION = 20
MAX_HELD_CALLS_A_CONVERSATION = 2


class ConflictError(AskmeError):
    """What was asked for is no longer possible."""


class Form(Struct, frozen=True):
    """What the visitor typed. Nothing in it comes from a model."""

    email: Annotated[str, Meta(max_length=254)]
    message: Annotated[str, Meta(max_length=5000)] = ""
    name: Annotated[str, Meta(max_length=100)] | None = None
    slot: datetime | None = None


class ProposalCard(Struct, frozen=True):
    id: str
    action: Action
    title: str
    promise: str
    slots: Sequence[datetime]


class Desk:
    def __init__(
        self,
        settings: Settings,
        state: Database,
        scope_of: Callable[[Audience], Scope],
        on_stored: Callable[[Item], object],
    ) -> None:
        self._settings = settings
        self._state = state
        self._scope_of = scope_of
        self._on_stored = on_stored
        self._revision = policy.revision(settings)
        self.inbox, self.outbox, self.proposals = Inbox(state), Outbox(state), Proposals(state)

    def propose(self, conversation: Conversation, action: Action, turn_id: str | None = None) -> ProposalCard:
        if action not in policy.offered(self._settings, conversation.role):
            raise PermissionError
        return self._card(conversation, self.proposals.make(conversation.id, turn_id, action, self._revision))

    def waiting(self, conversation: Conversation) -> ProposalCard | None:
        live = (
            p for p in self.proposals.of(conversation.id) if p.expires > time.time() and p.revision == self._revision
        )
        return next((self._card(conversation, proposal) for proposal in live if proposal.state == "waiting"), None)

    def _card(self, conversation: Conversation, proposal: Proposal) -> ProposalCard:
        action = proposal.action
        promise = wording.promise(action, policy.rule(self._settings, conversation.role, action), self._settings)
        return ProposalCard(
            proposal.id, action, wording.TITLES[action], promise, self._slots() if action == "call" else ()
        )

    def _slots(self) -> list[datetime]:
        return free_slots(self._settings, [call.span for call in self.inbox.held_calls()], datetime.now(UTC))

    def confirm(self, conversation: Conversation, proposal_id: str, form: Form) -> Item:
        """Confirming again gives what the first time made."""
        with self._state.transaction():
            proposal = next((p for p in self.proposals.of(conversation.id) if p.id == proposal_id), None)
            if made := proposal and proposal.item and self.inbox.get(proposal.item):
                return made
            item, is_new = self._prepare(conversation, proposal.action, form) if proposal else (None, False)
            if not item or not self.proposals.claim(conversation.id, proposal_id, self._revision, item.id):
                raise ConflictError("This card has expired or been replaced. Nothing was sent. Please start again.")
            return self._store(item) if is_new else item

    def leave_message(self, conversation: Conversation, form: Form) -> Item:
        """Without a card, which only the rule `allow` permits."""
        if policy.rule(self._settings, conversation.role, "message") != "allow":
            raise PermissionError
        with self._state.transaction():
            item, is_new = self._prepare(conversation, "message", form)
            return self._store(item) if is_new else item

    def _prepare(self, conversation: Conversation, action: Action, form: Form) -> tuple[Item, bool]:
        """The item, and whether it is new: the same content is stored once."""
        email, message = _checked_address(form.email), form.message.strip()
        if action == "message" and not message:
            raise AskmeError("The message is empty.")
        starts = form.slot.timestamp() if action == "call" and form.slot and form.slot.tzinfo else None
        fingerprint = hashed(repr((action, email.casefold(), form.name or "", message, starts)))
        earlier = self.inbox.of(conversation.id)
        if same := next((i for i in earlier if i.fingerprint == fingerprint and i.state != "cancelled"), None):
            return same, False
        if len(earlier) >= MAX_ITEMS_A_CONVERSATION:
            raise ConflictError(f"A conversation can send at most {MAX_ITEMS_A_CONVERSATION} messages and requests.")
        asks_owner = policy.rule(self._settings, conversation.role, action) == "ask"
        state: State = "new" if action == "message" else "requested" if asks_owner else "booked"
        sender = (email, " ".join((form.name or "").split()), message, self._transcript(conversation))
        item = Item(
            new_id(), new_token(), fingerprint, conversation.id, conversation.role, action, state, time.time(), *sender
        )
        item = replace(item, visitor=conversation.visitor)
        return (self._with_slot(item, starts) if action == "call" else item), True

    def _transcript(self, conversation: Conversation) -> str:
        """It goes to the provider and into mail, so it has only the answers that its visitor may still read."""
        invite = Invites(self._state).get(conversation.invite) if conversation.invite else None
        scope = self._scope_of(invite.audience if invite else Audience(conversation.role))
        lines = []
        for turn in Conversations(self._state).turns(conversation.id)[-TRANSCRIPT_TURNS:]:
            answer = next((exchange.content for exchange in recall.history([turn], scope)), "(none)")
            lines.append(f"Q: {shorten(turn.question, 400)}\nA: {shorten(answer, 600)}")
        return "\n\n".join(lines)

    def _with_slot(self, item: Item, starts: float | None) -> Item:
        own = [c for c in self.inbox.held_calls() if c.conversation == item.conversation]
        if len(own) >= MAX_HELD_CALLS_A_CONVERSATION:
            raise ConflictError(f"You can hold at most {MAX_HELD_CALLS_A_CONVERSATION} calls. Cancel one first.")
        if starts is None or starts not in (slot.timestamp() for slot in self._slots()):
            raise ConflictError("That time is not free. Please pick another.")
        return replace(item, starts=starts, ends=starts + 60 * self._settings.call_minutes)

    def _store(self, item: Item) -> Item:
        self.inbox.add(item)
        self._tell_owner(item)
        self._on_stored(item)
        return item

    def _tell_owner(self, item: Item) -> None:
        if self._settings.smtp_url:
            self.outbox.add(item.id, "mail", item.state)
        if self._settings.webhook_url:
            self.outbox.add(item.id, "webhook", item.state)

    def cancel_by_visitor(self, item: Item) -> None:
        with self._state.transaction():
            if item.action == "call" and item.state in ("requested", "booked") and self.inbox.move(item, "cancelled"):
                self._tell_owner(replace(item, state="cancelled"))

    def decide(self, item: Item, state: State, role: Role | None = None) -> str:
        """The owner's word, and the only thing that sends mail to a visitor. Gives an approved invite's link."""
        if state not in _NEXT.get((item.action, item.state), ()):
            raise ConflictError(f"This is already {item.state}.")
        link = ""
        with self._state.transaction():
            if not self.inbox.move(item, state):
                raise ConflictError("This has just changed. Look again.")
            if state == "approved":
                if not role:
                    raise AskmeError("Choose the role to grant.")
                _, token = Invites(self._state).create(role, label=item.name or item.email)
                link = f"{self._settings.site_url}/i/{token}"
            if self._settings.smtp_url and state in ("approved", "booked", "cancelled"):
                self.outbox.add(item.id, "reply", state, link)
        return link


_NEXT: dict[tuple[Action, State], tuple[State, ...]] = {
    ("message", "new"): ("done",),
    ("access", "requested"): ("approved", "declined"),
    ("call", "requested"): ("booked", "declined"),
    ("call", "booked"): ("cancelled",),
}


def _checked_address(text: str) -> str:
    import email_validator

    try:
        checked = email_validator.validate_email(text.strip(), test_environment=True, allow_smtputf8=False)
    except email_validator.EmailNotValidError as error:
        raise AskmeError(f"That email address won't work. {error}") from error
    if "=?" in text:  # a mail header would decode it into another address
        raise AskmeError("That email address won't work. It must not contain =?.")
    return str(checked.ascii_email)
