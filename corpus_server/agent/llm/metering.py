"""One model call, paid for: reserved from the budget before, and counted and settled after."""

import asyncio
from collections.abc import Callable

from opentelemetry import trace as tracing

from corpus_server.agent.llm.budget import Budget
from corpus_server.agent.llm.providers.base import MAX_OUTPUT_TOKENS, ModelError, Session, ToolCall
from corpus_server.agent.turn import Trace, Usage

_tracer = tracing.get_tracer("askme")


async def metered_reply(
    session: Session, on_text: Callable[[str], None], budget: Budget | None, role: str, trace: Trace, dense: str = ""
) -> list[ToolCall]:
    """Two bytes a token is generous for prose. `dense` is a visitor's own text, which counts a token a byte."""
    size, usage, written = session.size(), Usage(), 0
    most = (size + len(dense.encode())) // 2 + MAX_OUTPUT_TOKENS
    reservation = await asyncio.to_thread(budget.reserve, role, most) if budget else None
    trace.model_calls += 1

    def count(text: str) -> None:
        nonlocal written
        written += len(text.encode())
        on_text(text)

    refused = False
    # An exception's message could hold a key.
    with _tracer.start_as_current_span("model call", record_exception=False, set_status_on_exception=False) as span:
        try:
            return await session.reply(count, usage)
        except ModelError:
            refused = not written
            raise
        finally:
            if not usage.total and not refused:  # the provider did not say, so it is estimated
                usage.input_tokens = size // 3
            usage.output_tokens = usage.output_tokens if usage.output_tokens > 1 else written // 3
            trace.usage.input_tokens += usage.input_tokens
            trace.usage.output_tokens += usage.output_tokens
            span.set_attribute("gen_ai.usage.input_tokens", usage.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", usage.output_tokens)
            if budget and reservation:
                await asyncio.shield(asyncio.to_thread(budget.settle, reservation, usage.total))
