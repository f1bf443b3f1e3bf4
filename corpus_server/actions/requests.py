"""Takes visitors' proposals, confirmations and messages."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from zoneinfo import available_timezones

from msgspec.structs import replace

from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience
from corpus_server.access.tokens import hashed, new_id, new_token
from corpus_server.actions.action import MESSAGE, Action, digest
from corpus_server.actions.calls.holds import SlotHolds
from corpus_server.actions.calls.slots import free_slots
from corpus_server.actions.cards import Form, ProposalCard, fields_of
from corpus_server.actions.decisions import Decisions
from corpus_server.actions.delivery.outbox import Outbox
from corpus_server.actions.fields import checked_address, checked_values
from corpus_server.actions.inbox import Inbox, Item, Values
from corpus_server.actions.proposals import Proposal, Proposals
from corpus_server.actions.registry import Registry
from corpus_server.conversations import recall
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.corpus.text import shorten
from corpus_server.database import Database
from corpus_server.errors import AskmeError, ConflictError, FullError
from corpus_server.library.library import Library

TRANSCRIPT_TURNS = 8
MAX_ITEMS_A_CONVERSATION = 20
MAX_LOOKUPS_A_CONVERSATION = 100
# How much of each question and answer goes into a transcript.
QUESTION_CHARACTERS = 400
ANSWER_CHARACTERS = 600
_zones = cache(available_timezones)


class Requests:
    def __init__(
        self,
        library: Library,
        state: Database,
        registry: Registry,
        on_stored: Callable[[Item], object],
    ) -> None:
        self._library = library
        self._state = state

        self._on_stored = on_stored
        self._holds = SlotHolds()
        self.registry = registry
        self.inbox = Inbox(state)
        self.outbox = Outbox(state)
        self.proposals = Proposals(state)
        self.decisions = Decisions(library, state, registry)

    def propose(
        self, conversation: Conversation, name: str, turn_id: str | None = None, suggested: Values | None = None
    ) -> ProposalCard:
        action = self.registry.offered(conversation.role).get(name)
        if not action:
            raise PermissionError
        proposal = self.proposals.make(conversation.id, turn_id, name, self._revision(conversation, action))
        return self._card(conversation, proposal, suggested or {})

    def waiting(self, conversation: Conversation) -> ProposalCard | None:
        """Return the conversation's card that can still be confirmed, if it has one."""
        live = (made for made in self.proposals.of(conversation.id) if self._is_live(conversation, made))
        proposal = next(live, None)
        if not proposal:
            return None
        turn = Conversations(self._state).turn(conversation.id, proposal.turn or "")
        was_proposed = turn and turn.answer and turn.answer.proposes
        return replace(self._card(conversation, proposal, {}), unasked=bool(turn) and not was_proposed)

    def _revision(self, conversation: Conversation, action: Action) -> str:
        """Return a digest of the settings that a card depends on. When it changes, the card stops working."""
        if not action.connection:
            return action.revision  # which covers the whole policy
        return digest(action.revision, self.registry.rule(conversation.role, action))

    def _is_live(self, conversation: Conversation, proposal: Proposal) -> bool:
        """Return whether a proposal can still be confirmed."""
        revision = self._revision(conversation, self.registry.get(proposal.action))
        # The time counts too, since undoing an edit brings the revision back.
        is_current = proposal.revision == revision and proposal.made >= self.registry.edited.get(proposal.action, 0)
        return proposal.state == "waiting" and proposal.expires > time.time() and is_current

    def _card(self, conversation: Conversation, proposal: Proposal, suggested: Values) -> ProposalCard:
        action = self.registry.get(proposal.action)
        promise = action.promise_if_asked if self._asks_owner(conversation, action) else action.promise
        return ProposalCard(
            id=proposal.id,
            action=action.name,
            title=action.title,
            promise=promise,
            slots=self._slots() if action.has_slot else (),
            has_slot=action.has_slot,
            message_label=action.message_label,
            needs_message=action.needs_message,
            fields=fields_of(action, suggested),
        )

    def _asks_owner(self, conversation: Conversation, action: Action) -> bool:
        return self.registry.rule(conversation.role, action) == "ask"

    def _slots(self) -> list[datetime]:
        return free_slots(self._library.settings, [call.span for call in self.inbox.held_calls()], datetime.now(UTC))

    def confirm(self, conversation: Conversation, proposal_id: str, form: Form, party: str) -> Item:
        """Store a filled-in card as an item. A second click with the same values returns the first click's item.

        `party` is the sender's invite or IP address, which may hold only so many calls.
        """
        with self._state.transaction():
            proposal = next(
                (offered for offered in self.proposals.of(conversation.id) if offered.id == proposal_id), None
            )
            made = self.inbox.get(proposal.item) if proposal and proposal.item else None
            if made:
                if made.fingerprint != self._item(conversation, self.registry.get(made.action), form).fingerprint:
                    raise ConflictError("This card has already sent something else, so this was not sent. Start again.")
                return made
            if proposal and self._is_live(conversation, proposal):
                item = self._prepare(conversation, self.registry.get(proposal.action), form)
                if self.proposals.claim(conversation.id, proposal_id, proposal.revision, item.id):
                    return self._store(item, party)
            raise ConflictError("This card has expired or been replaced. Nothing was sent. Please start again.")

    def leave_message(self, conversation: Conversation, form: Form) -> Item:
        """Store a message without a card, which only the rule `allow` permits."""
        if self.registry.rule(conversation.role, MESSAGE) != "allow":
            raise PermissionError
        with self._state.transaction():
            return self._store(self._prepare(conversation, MESSAGE, form), party="")

    def _prepare(self, conversation: Conversation, action: Action, form: Form) -> Item:
        """Return the item that a form makes, or an earlier one that has the same content."""
        item = self._item(conversation, action, form)
        earlier = self.inbox.of(conversation.id)
        same = next(
            (other for other in earlier if other.fingerprint == item.fingerprint and other.state in action.once), None
        )
        if same:
            return same
        alike = [other for other in earlier if self.registry.get(other.action).is_lookup == action.is_lookup]
        if action.is_lookup and len(alike) >= MAX_LOOKUPS_A_CONVERSATION:
            raise FullError(f"A conversation can make at most {MAX_LOOKUPS_A_CONVERSATION} lookups.")
        if not action.is_lookup and len(alike) >= MAX_ITEMS_A_CONVERSATION:
            raise FullError(f"A conversation can send at most {MAX_ITEMS_A_CONVERSATION} messages and requests.")
        if action.connection:
            return item
        return replace(item, transcript=self._transcript(conversation))

    def _item(self, conversation: Conversation, action: Action, form: Form) -> Item:
        """Check a confirmed form, and return it as an item for the inbox."""
        state = action.asked if self._asks_owner(conversation, action) else action.agreed
        item = Item(new_id(), new_token(), "", conversation.id, conversation.role, action.name, state, time.time())
        item = replace(item, visitor=conversation.visitor)
        if action.connection:
            values = checked_values(action.connection, form.fields)
            email = next((str(values[name]) for name, kind in action.connection.fields.items() if kind == "email"), "")
            fingerprint = digest(action.revision, values)
            return replace(item, fingerprint=fingerprint, email=email, fields=values, revision=action.revision)
        email = checked_address(form.email)
        message = form.message.strip()
        if action.needs_message and not message:
            raise AskmeError("The message is empty.")
        starts = form.slot.timestamp() if action.has_slot and form.slot and form.slot.tzinfo else None
        ends = starts + 60 * self._library.settings.call_minutes if starts else None
        return replace(
            item,
            fingerprint=hashed(repr((action.name, email.casefold(), form.name or "", message, starts))),
            email=email,
            name="".join(filter(str.isprintable, " ".join((form.name or "").split()))),
            message=message,
            starts=starts,
            timezone=form.timezone if starts and form.timezone in _zones() else "",
            ends=ends,
        )

    def _transcript(self, conversation: Conversation) -> str:
        """Return the last turns as text.

        It goes to the provider and into mail, so it has only what its visitor may still read.
        """
        invite = Invites(self._state).get(conversation.invite) if conversation.invite else None
        audience = invite.audience if invite else Audience(conversation.role)
        scope = self._library.scope(audience)
        lines = []
        for turn in Conversations(self._state).turns(conversation.id)[-TRANSCRIPT_TURNS:]:
            answer = next((exchange.content for exchange in recall.history([turn], scope)), "(none)")
            lines.append(f"Q: {shorten(turn.question, QUESTION_CHARACTERS)}\nA: {shorten(answer, ANSWER_CHARACTERS)}")
        return "\n\n".join(lines)

    def _store(self, item: Item, party: str) -> Item:
        """Put an item in the inbox and announce it, unless it is there already."""
        if item.state == "done":  # the visitor has sent again a message that the owner had marked as done
            item = replace(item, state="new", created=time.time())
            self.inbox.update(item)
        elif self.inbox.get(item.id):
            return item
        else:
            action = self.registry.get(item.action)
            if action.has_slot:
                self._hold(item, party)
            self.inbox.add(item)
            if not action.connection:
                self._on_stored(item)
        self.decisions.announce(item, owner=True)
        return item

    def _hold(self, call: Item, party: str) -> None:
        """Count a call against its sender's limits. Raise an error if its time is not free, or they hold too many."""
        if call.starts not in {slot.timestamp() for slot in self._slots()}:
            raise ConflictError("That time is not free. Please pick another.")
        refusal = self._holds.take(call, party, self.inbox.held_calls())
        if refusal:
            raise ConflictError(refusal)
