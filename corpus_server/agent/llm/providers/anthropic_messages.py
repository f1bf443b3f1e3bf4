"""Anthropic's Messages API."""

from collections.abc import Sequence, Set
from functools import partial

import anthropic
from anthropic.lib.streaming import AsyncMessageStream

from corpus_server.agent.llm.providers.base import Endpoint, Json, Model, Reply, Session, ToolCall, ToolResult
from corpus_server.agent.llm.providers.failures import Option, StatusError, stopped_early
from corpus_server.agent.turn import Usage
from retrieval_mcp.tools import Arguments, description, input_schema

_EFFORTS = {"none": "low", "minimal": "low"}  # it has nothing lower


class AnthropicMessages(Model):
    def __init__(self, connection: Endpoint) -> None:
        super().__init__(connection)
        # No retries: a quoted answer now is better than a worded one after the provider's Retry-After.
        self._client = anthropic.AsyncAnthropic(api_key=connection.key, base_url=connection.base_url, max_retries=0)
        self._client.auth_token = None  # never one that merely lies in the environment
        self._messages = self._client.messages

    async def reply(self, session: Session, limit: int, usage: Usage) -> Reply:
        """Yield a reply's text as it comes, and then its tool calls. Its tokens are counted in `usage`."""
        async with await self._negotiate(session, partial(self._send, session, limit)) as stream:
            try:
                async for event in stream:
                    if event.type == "text":
                        yield event.text
                    elif event.type in ("message_start", "message_delta"):
                        _count(stream.current_message_snapshot.usage, usage)
            except anthropic.APIStatusError as error:
                raise StatusError(error.status_code, error.body, self.connection.key) from error
            final = await stream.get_final_message()
        if final.stop_reason in ("end_turn", "stop_sequence"):
            return
        calls = [ToolCall(block.id, block.name, block.input) for block in final.content if block.type == "tool_use"]
        if final.stop_reason != "tool_use" or not calls:
            raise stopped_early(final.stop_reason)
        blocks = [block.to_dict(mode="json", exclude_none=True) for block in final.content]
        session.messages.append(
            {"role": "assistant", "content": [block for block in blocks if block.get("text") != ""]}
        )
        for call in calls:
            yield call

    def add_results(self, session: Session, results: Sequence[ToolResult]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": result.id, "content": result.text, "is_error": result.failed}
            for result in results
        ]
        session.messages.append({"role": "user", "content": blocks})

    async def close(self) -> None:
        await self._client.close()

    def _tool(self, name: str, kind: type[Arguments]) -> Json:
        return {"name": name, "description": description(kind), "input_schema": input_schema(kind)}

    async def _send(self, session: Session, limit: int, options: Set[Option]) -> AsyncMessageStream:
        system = [{"type": "text", "text": session.system, "cache_control": {"type": "ephemeral"}}]
        request: Json = {"system": system, "messages": session.messages}
        if Option.TOOLS in options:
            request["tools"] = session.tools
        if Option.EFFORT in options:
            request["output_config"] = {"effort": _EFFORTS.get(self.connection.effort, self.connection.effort)}
        # As `extra_body`, the request skips the SDK's walk over its types, which blocks for milliseconds.
        opening = self._messages.stream(model=self.connection.model, max_tokens=limit, messages=[], extra_body=request)
        try:
            return await opening.__aenter__()
        except anthropic.APIStatusError as error:
            raise StatusError(error.status_code, error.body, self.connection.key) from error


def _count(reported: anthropic.types.Usage, usage: Usage) -> None:
    cached = (reported.cache_creation_input_tokens or 0) + (reported.cache_read_input_tokens or 0)
    usage.input_tokens = reported.input_tokens + cached
    usage.output_tokens = reported.output_tokens
