"""One model call, paid for: reserved from the budget before, and counted and settled after."""

import asyncio
from contextlib import aclosing, suppress

from msgspec import Struct
from opentelemetry import trace as tracing

from corpus_server.access.shares import Caller
from corpus_server.agent.llm.budget import Budget, BudgetSpentError, Reservation
from corpus_server.agent.llm.providers.base import BYTES_A_TOKEN, Model, Reply, Session
from corpus_server.agent.turn import Trace, Usage

LEAST_OUTPUT_TOKENS = 1200  # near the day's cap a reply gets less than its limit, down to this
PROMPT_SHARE = 0.6  # of the model's room, for what a task gives it to read
_tracer = tracing.get_tracer("askme")


class Meter(Struct, frozen=True):
    model: Model
    budget: Budget | None
    role: str
    trace: Trace
    dense: str  # a visitor's own text, which is reserved at a token a byte
    caller: Caller = Caller()

    async def reply(self, session: Session) -> Reply:
        """Stream the model's next reply, within the tokens that the budget grants."""
        size = session.size()
        usage = Usage()
        written = 0
        reading = (size + len(self.dense.encode())) // 2  # two bytes a token is generous for prose
        reservation = await self._reserve(reading)
        limit = reservation.tokens - reading if reservation else self.model.connection.output_tokens
        self.trace.model_calls += 1
        refused = False
        replies = session.replies
        # Only the counts are recorded: an exception's message could hold a key.
        span = _tracer.start_span("model call")
        try:
            async with aclosing(self.model.reply(session, limit, usage)) as pieces:
                async for piece in pieces:
                    written += len(piece.encode()) if isinstance(piece, str) else 0
                    yield piece
        except Exception:
            refused = session.replies == replies
            raise
        finally:
            if not usage.total and not refused:  # the provider did not say, so it is estimated
                usage.input_tokens = size // BYTES_A_TOKEN
            usage.output_tokens = usage.output_tokens if usage.output_tokens > 1 else written // BYTES_A_TOKEN
            self.trace.usage.input_tokens += usage.input_tokens
            self.trace.usage.output_tokens += usage.output_tokens
            span.set_attribute("gen_ai.usage.input_tokens", usage.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", usage.output_tokens)
            span.end()
            if self.budget and reservation:
                await asyncio.shield(asyncio.to_thread(self.budget.settle, reservation, usage.total))

    async def text(self, session: Session) -> str:
        """Return the whole reply to a call that has no tools."""
        return "".join([piece async for piece in self.reply(session) if isinstance(piece, str)])

    async def _reserve(self, reading: int) -> Reservation | None:
        if not self.budget:
            return None
        limit = self.model.connection.output_tokens
        least = reading + min(limit, LEAST_OUTPUT_TOKENS)
        most = reading + limit
        reserving = asyncio.ensure_future(asyncio.to_thread(self.budget.reserve, self.role, self.caller, least, most))
        try:
            return await asyncio.shield(reserving)
        except asyncio.CancelledError:  # its thread cannot be stopped
            with suppress(BudgetSpentError):
                await asyncio.to_thread(self.budget.settle, await reserving, 0)
            raise
