"""Which card, if any, comes with a turn's answer."""

from collections.abc import Sequence

from msgspec.structs import replace

from corpus_server.actions.action import MESSAGE
from corpus_server.actions.cards import CARD
from corpus_server.actions.requests import Requests
from corpus_server.agent.turn import Answer, Card
from corpus_server.conversations.replies import Reply
from corpus_server.conversations.store import Conversation, Turn
from corpus_server.index.languages import analyse

# Set by hand, not fitted.
COMPARED_CHARACTERS = 500
REPHRASED = 0.6  # the share of their terms that two wordings have in common


class Offers:
    def __init__(self, requests: Requests) -> None:
        self._requests = requests

    def card(
        self, conversation: Conversation, turn_id: str, question: str, reply: Reply, earlier: Sequence[Turn]
    ) -> Card | None:
        """Return the card that an answer proposes, if the role is offered that action.

        Otherwise offer to leave a message, if this is a second miss and the conversation has had no card yet.
        """
        proposed = reply.proposes if isinstance(reply, Answer) else None
        suggested = reply.suggested if isinstance(reply, Answer) else None
        action = proposed
        if (
            not action
            and _is_a_second_miss(question, reply, earlier)
            and not self._requests.proposals.of(conversation.id)
        ):
            action = MESSAGE.name
        if not action or action not in self._requests.registry.offered(conversation.role):
            return None
        card = self._requests.propose(conversation, action, turn_id, suggested)
        return Card(CARD, replace(card, unasked=not proposed))


def _is_a_second_miss(question: str, reply: Reply, earlier: Sequence[Turn]) -> bool:
    before = ""
    has_missed = False
    for turn in earlier:
        has_missed = has_missed or _is_a_miss(turn.question, turn.reply, before)
        before = turn.question
    return has_missed and _is_a_miss(question, reply, before)


def _is_a_miss(question: str, reply: Reply, question_before: str) -> bool:
    """Return whether a question was declined, or only rewords the one before it."""
    if isinstance(reply, Answer) and reply.abstained:
        return True
    terms = _terms_of(question)
    terms_before = _terms_of(question_before)
    return len(terms & terms_before) >= max(REPHRASED * len(terms | terms_before), 1)


def _terms_of(question: str) -> set[str]:
    return set(analyse(question[:COMPARED_CHARACTERS], "en").split())
