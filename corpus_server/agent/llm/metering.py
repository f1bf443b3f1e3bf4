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
    dense: str  # the part of the prompt that a visitor wrote, which is reserved at a token a byte
    caller: Caller = Caller()

    async def reply(self, session: Session) -> Reply:
        """Stream the model's next reply, within the tokens that the budget grants."""
        size = session.size()
        usage = Usage()
        bytes_written = 0
        # Two bytes a token is generous for prose. The visitor's text is in `size` too, so it counts twice.
        prompt_tokens = (size + len(self.dense.encode())) // 2
        reservation = await self._reserve(prompt_tokens)
        limit = reservation.tokens - prompt_tokens if reservation else self.model.connection.output_tokens
        self.trace.model_calls += 1
        refused = False
        replies_before = session.replies
        # Only the counts are recorded: an exception's message could hold a key.
        span = _tracer.start_span("model call")
        try:
            async with aclosing(self.model.reply(session, limit, usage)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, str):
                        bytes_written += len(piece.encode())
                    yield piece
        except Exception:
            refused = session.replies == replies_before  # the server never began to reply
            raise
        finally:
            if not usage.total and not refused:  # the provider did not say, so it is estimated
                usage.input_tokens = size // BYTES_A_TOKEN
            if usage.output_tokens <= 1:
                usage.output_tokens = bytes_written // BYTES_A_TOKEN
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

    async def _reserve(self, prompt_tokens: int) -> Reservation | None:
        if not self.budget:
            return None
        limit = self.model.connection.output_tokens
        least = prompt_tokens + min(limit, LEAST_OUTPUT_TOKENS)
        most = prompt_tokens + limit
        reserving = asyncio.ensure_future(asyncio.to_thread(self.budget.reserve, self.role, self.caller, least, most))
        try:
            return await asyncio.shield(reserving)
        except asyncio.CancelledError:  # the thread cannot be stopped, so wait for its reservation and give it back
            with suppress(BudgetSpentError):
                await asyncio.to_thread(self.budget.settle, await reserving, 0)
            raise
