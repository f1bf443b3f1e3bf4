"""Anthropic's Messages API."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import anthropic
import msgspec

from corpus_server.agent.llm.providers.base import (
    MAX_OUTPUT_TOKENS,
    ModelError,
    Prompt,
    ToolCall,
    ToolResult,
    ToolSet,
    status_problem,
)
from corpus_server.agent.turn import Usage
from retrieval_mcp.tools import Arguments, description, input_schema


@cache
def _tool(name: str, kind: type[Arguments]) -> dict[str, Any]:
    return {"name": name, "description": description(kind), "input_schema": input_schema(kind)}


class AnthropicModel:
    def __init__(self, model: str, key: str, base_url: str) -> None:
        self._model = model
        # No retries: a quoted answer now is better than a worded one after the provider's Retry-After.
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, max_retries=0)
        self._client.auth_token = None  # never one that merely lies in the environment
        self._messages = self._client.messages

    def open(self, prompt: Prompt, tools: ToolSet) -> "_Session":
        request: dict[str, Any] = {
            "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": message.role, "content": message.text} for message in prompt.messages],
        }
        if tools:
            request["tools"] = [_tool(name, kind) for name, kind in tools.items()]
        return _Session(self._messages, self._model, request)

    async def close(self) -> None:
        await self._client.close()


class _Session:
    def __init__(self, messages: anthropic.resources.AsyncMessages, model: str, request: dict[str, Any]) -> None:
        self._messages = messages
        self._model = model
        self._request = request

    def size(self) -> int:
        return len(msgspec.json.encode(self._request))

    async def reply(self, on_text: Callable[[str], None], usage: Usage) -> list[ToolCall]:
        try:
            # As `extra_body`, the request skips the SDK's walk over its types, which blocks for milliseconds.
            opened = self._messages.stream(
                model=self._model, max_tokens=MAX_OUTPUT_TOKENS, messages=[], extra_body=self._request
            )
            async with opened as stream:
                async for event in stream:
                    if event.type == "text":
                        on_text(event.text)
                    elif event.type in ("message_start", "message_delta"):
                        _count(stream.current_message_snapshot.usage, usage)
                final = await stream.get_final_message()
        except anthropic.APIStatusError as error:
            raise ModelError(status_problem(error.status_code, error.body)) from error
        if final.stop_reason in ("end_turn", "stop_sequence"):
            return []
        calls = [ToolCall(block.id, block.name, block.input) for block in final.content if block.type == "tool_use"]
        if final.stop_reason != "tool_use" or not calls:
            raise ModelError(
                f"the reply stopped with {final.stop_reason}" if final.stop_reason else "the stream was cut"
            )
        blocks = [block.to_dict(mode="json", exclude_none=True) for block in final.content]
        self._request["messages"].append({"role": "assistant", "content": [b for b in blocks if b.get("text") != ""]})
        return calls

    def add_results(self, results: Sequence[ToolResult]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": r.id, "content": r.text, "is_error": r.failed} for r in results
        ]
        self._request["messages"].append({"role": "user", "content": blocks})


def _count(reported: anthropic.types.Usage, usage: Usage) -> None:
    cached = (reported.cache_creation_input_tokens or 0) + (reported.cache_read_input_tokens or 0)
    usage.input_tokens, usage.output_tokens = reported.input_tokens + cached, reported.output_tokens
