"""How a turn can end: with an answer, a question back, or a failure."""

import msgspec
from msgspec import Struct

from corpus_server.agent.turn import Answer, ClarifyingQuestion
from corpus_server.conversations.events import Event


class Failure(Struct, frozen=True):
    code: str
    detail: str  # for the visitor


Reply = Answer | ClarifyingQuestion | Failure


def reply_in(closing: Event) -> Reply:
    """Return the reply that a stored closing event was made from."""
    if closing.name == "answer":
        return msgspec.convert(closing.data, Answer)
    if closing.name == "question":
        return msgspec.convert(closing.data, ClarifyingQuestion)
    return msgspec.convert(closing.data, Failure)
