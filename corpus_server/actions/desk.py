"""Takes visitors' proposals, confirmations and messages."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience, Scope
from corpus_server.access.tokens import hashed, new_id, new_token
from corpus_server.actions import policy, wording
from corpus_server.actions.decisions import Decisions
from corpus_server.actions.holds import Holds
from corpus_server.actions.inbox import OPEN, Inbox, Item, State
from corpus_server.actions.outbox import Outbox
from corpus_server.actions.proposals import Proposal, Proposals
from corpus_server.actions.slots import free_slots
from corpus_server.conversations import recall
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.corpus.text import shorten
from corpus_server.database import Database
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.settings import Action, Settings

CARD = "ui://askme/proposal"
TRANSCRIPT_TURNS = 8
MAX_ITEMS_A_CONVERSATION = 20


class Form(Struct, frozen=True):
    """What the visitor typed. Nothing in it comes from a model."""

    email: Annotated[str, Meta(max_length=254)]
    message: Annotated[str, Meta(max_length=5000)] = ""
    name: Annotated[str, Meta(max_length=100)] | None = None
    slot: datetime | None = None

    def starts(self, action: Action) -> float | None:
        return self.slot.timestamp() if action == "call" and self.slot and self.slot.tzinfo else None

    def fingerprint(self, action: Action) -> str:
        email = _checked_address(self.email).casefold()
        return hashed(repr((action, email, self.name or "", self.message.strip(), self.starts(action))))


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
        self.decisions = Decisions(settings, state)
        self._holds = Holds()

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

    def confirm(self, conversation: Conversation, proposal_id: str, form: Form, party: str) -> Item:
        """Confirming the same again gives what the first time made."""
        with self._state.transaction():
            proposal = next((p for p in self.proposals.of(conversation.id) if p.id == proposal_id), None)
            if made := proposal and proposal.item and self.inbox.get(proposal.item):
                if made.fingerprint != form.fingerprint(made.action):
                    raise ConflictError("This card has already sent something else, so this was not sent. Start again.")
                return made
            if proposal and proposal.state == "waiting":
                item = self._prepare(conversation, proposal.action, form)
                if self.proposals.claim(conversation.id, proposal_id, self._revision, item.id):
                    return self._store(item, party)
            raise ConflictError("This card has expired or been replaced. Nothing was sent. Please start again.")

    def leave_message(self, conversation: Conversation, form: Form) -> Item:
        """Without a card, which only the rule `allow` permits."""
        if policy.rule(self._settings, conversation.role, "message") != "allow":
            raise PermissionError
        with self._state.transaction():
            return self._store(self._prepare(conversation, "message", form), party="")

    def _prepare(self, conversation: Conversation, action: Action, form: Form) -> Item:
        """The same content is stored once: while it is open, and a message always."""
        fingerprint, message = form.fingerprint(action), form.message.strip()
        if action == "message" and not message:
            raise AskmeError("The message is empty.")
        earlier = self.inbox.of(conversation.id)
        if same := next((i for i in earlier if i.fingerprint == fingerprint and i.state in (*OPEN, "done")), None):
            return same
        if len(earlier) >= MAX_ITEMS_A_CONVERSATION:
            raise ConflictError(f"A conversation can send at most {MAX_ITEMS_A_CONVERSATION} messages and requests.")
        decided: State = "requested" if policy.rule(self._settings, conversation.role, action) == "ask" else "booked"
        starts = form.starts(action)
        return Item(
            id=new_id(),
            key=new_token(),
            fingerprint=fingerprint,
            conversation=conversation.id,
            role=conversation.role,
            action=action,
            state="new" if action == "message" else decided,
            created=time.time(),
            email=_checked_address(form.email),
            name="".join(filter(str.isprintable, " ".join((form.name or "").split()))),
            message=message,
            transcript=self._transcript(conversation),
            starts=starts,
            ends=starts and starts + 60 * self._settings.call_minutes,
            visitor=conversation.visitor,
        )

    def _transcript(self, conversation: Conversation) -> str:
        """It goes to the provider and into mail, so it has only the answers that its visitor may still read."""
        invite = Invites(self._state).get(conversation.invite) if conversation.invite else None
        scope = self._scope_of(invite.audience if invite else Audience(conversation.role))
        lines = []
        for turn in Conversations(self._state).turns(conversation.id)[-TRANSCRIPT_TURNS:]:
            answer = next((exchange.content for exchange in recall.history([turn], scope)), "(none)")
            lines.append(f"Q: {shorten(turn.question, 400)}\nA: {shorten(answer, 600)}")
        return "\n\n".join(lines)

    def _store(self, item: Item, party: str) -> Item:
        if item.state == "done":  # sent again, so it is still waiting for a reply
            item = replace(item, state="new", created=time.time())
            self.inbox.update(item)
        elif self.inbox.get(item.id):
            return item
        else:
            if item.action == "call":
                self._hold(item, party)
            self.inbox.add(item)
            self._on_stored(item)
        self.decisions.tell(item, owner=True)
        return item

    def _hold(self, call: Item, party: str) -> None:
        if call.starts not in {slot.timestamp() for slot in self._slots()}:
            raise ConflictError("That time is not free. Please pick another.")
        if refusal := self._holds.take(call, party, self.inbox.held_calls()):
            raise ConflictError(refusal)


def _checked_address(text: str) -> str:
    import email_validator

    try:
        checked = email_validator.validate_email(text.strip(), test_environment=True, allow_smtputf8=False)
    except email_validator.EmailNotValidError as error:
        raise AskmeError(f"That email address won't work. {error}") from error
    if "=?" in text:  # a mail header would decode it into another address
        raise AskmeError("That email address won't work. It must not contain =?.")
    return str(checked.ascii_email)
