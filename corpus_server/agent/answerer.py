"""What every answerer is given, and the one method that each has."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from corpus_server.access.scope import Audience, Scope
from corpus_server.agent.intents.routing import Intent
from corpus_server.agent.llm.providers.base import Model
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Emit, Request, Text, Trace
from corpus_server.corrections.rulings import Ruling


class OpenTurn(Struct, frozen=True):
    """A message that has been understood, and waits for its answer."""

    request: Request
    intent: Intent
    ruling: Ruling  # what the owner's corrections say of this question
    model: Model | None  # the owner's, if one may word the answer
    tools: Toolbox
    emit: Emit
    trace: Trace
    scope_of: Callable[[Audience], Scope]

    def scope(self) -> Scope:
        """Return what the asker may read at this moment, since a note can be hidden during a turn."""
        return self.scope_of(self.request.audience)

    def say(self, answer: Answer) -> Answer:
        """Send an answer's text to the asker in one piece, and return the answer."""
        self.emit(Text(answer.content))
        return answer


class Answerer(Protocol):
    async def answer(self, turn: OpenTurn) -> Answer | None:
        """Return the answer, or None to leave the turn to the next answerer."""
