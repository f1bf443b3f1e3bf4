"""Which card, if any, comes with a turn's answer."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from corpus_server.actions.action import MESSAGE
from corpus_server.actions.cards import CARD
from corpus_server.actions.requests import Requests
from corpus_server.agent.turn import Card
from corpus_server.conversations.store import Conversation, Turn
from corpus_server.index.languages import analyse

COMPARED_CHARACTERS = 500
REPHRASED = 0.6  # the share of their terms that two wordings have in common


class Offers:
    def __init__(self, requests: Requests) -> None:
        self._requests = requests

    def card(
        self, conversation: Conversation, turn_id: str, question: str, answer: dict[str, Any], earlier: Sequence[Turn]
    ) -> Card | None:
        """What the answer proposes. Else, once in a conversation, a message after a second miss."""
        action = answer.get("proposes")
        if not action:
            questions = [*(turn.question for turn in earlier), question]
            answers = [*(turn.closing.data for turn in earlier), answer]
            misses = [
                bool(data.get("abstained")) or _rephrases(q, before)
                for data, q, before in zip(answers, questions, ["", *questions], strict=False)
            ]
            if misses[-1] and sum(misses) >= 2 and not self._requests.proposals.of(conversation.id):
                action = MESSAGE.name
        if not action or action not in self._requests.registry.offered(conversation.role):
            return None
        card = self._requests.propose(conversation, action, turn_id, answer.get("suggested"))
        return Card(CARD, replace(card, unasked=not answer.get("proposes")))


def _rephrases(question: str, before: str) -> bool:
    one, other = (set(analyse(text[:COMPARED_CHARACTERS], "en").split()) for text in (question, before))
    return len(one & other) >= max(REPHRASED * len(one | other), 1)
