"""The one way to ask: the web chat, the command line and the evaluation all come through `Agent.answer`."""

from collections.abc import Sequence

from opentelemetry import trace as tracing

from corpus_server.agent.answerer import Answerer, OpenTurn
from corpus_server.agent.llm.answerer import WordingAnswerer
from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.llm.providers.base import Model
from corpus_server.agent.quoting.answerer import QuotingAnswerer
from corpus_server.agent.turn import Answer, ClarifyingQuestion, Emit, Request, Trace, ignore_events
from corpus_server.agent.understanding import Understanding

_tracer = tracing.get_tracer("askme")


class Agent:
    """Understands a message, and hands it to the first answerer that takes it.

    The `specialists` each know one kind of message, and answer it the same whichever the provider. What they leave is
    worded by a model, or quoted if there is none.
    """

    def __init__(
        self,
        understanding: Understanding,
        specialists: Sequence[Answerer],
        wording: WordingAnswerer,
        quoting: QuotingAnswerer,
        provider: Provider,
    ) -> None:
        self._understanding = understanding
        self._specialists = specialists
        self._wording = wording
        self._quoting = quoting
        self._provider = provider

    async def answer(self, request: Request, emit: Emit, trace: Trace) -> Answer | ClarifyingQuestion:
        """Answer a message, or ask back. Progress and text go to `emit`, and what was done to `trace`."""
        return await self.answer_with(self._provider.model, request, emit, trace)

    async def answer_with(
        self, model: Model | None, request: Request, emit: Emit, trace: Trace
    ) -> Answer | ClarifyingQuestion:
        """Answer as the site would if this were its model."""
        turn = await self._understanding.open_turn(request, model, emit, trace)
        with _tracer.start_as_current_span("turn", attributes={"askme.role": turn.scope().role.name}):
            answer = await self._from_a_specialist(turn)
            if answer:
                return turn.say(answer)
            if model or request.own_key:
                return await self._wording.answer(turn)
            return turn.say(await self._quoting.answer(turn))

    async def quote(self, request: Request) -> Answer:
        """Answer without a provider, for the owner to look over at no cost."""
        turn = await self._understanding.open_turn(request, None, ignore_events, Trace())
        return await self._from_a_specialist(turn) or await self._quoting.answer(turn)

    async def _from_a_specialist(self, turn: OpenTurn) -> Answer | None:
        for specialist in self._specialists:
            answer = await specialist.answer(turn)
            if answer:
                return answer
        return None
