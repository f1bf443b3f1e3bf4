"""The Chat Completions API of OpenAI, Ollama, llama.cpp and their like."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import msgspec
import openai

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

OPENAI_URL = "https://api.openai.com/v1"


@cache
def _tool(name: str, kind: type[Arguments]) -> dict[str, Any]:
    function = {"name": name, "description": description(kind), "parameters": input_schema(kind)}
    return {"type": "function", "function": function}


class OpenAIModel:
    def __init__(self, model: str, key: str, base_url: str) -> None:
        self._model = model
        self._client = openai.AsyncOpenAI(api_key=key, base_url=base_url or OPENAI_URL, max_retries=0)
        self._completions = self._client.chat.completions
        # OpenAI's newer models refuse the old name, and other servers ignore the new one.
        self._limit = "max_completion_tokens" if base_url.rstrip("/") in ("", OPENAI_URL) else "max_tokens"

    def open(self, prompt: Prompt, tools: ToolSet) -> "_Session":
        messages = [{"role": message.role, "content": message.text} for message in prompt.messages]
        request: dict[str, Any] = {
            "messages": [{"role": "system", "content": prompt.system}, *messages],
            self._limit: MAX_OUTPUT_TOKENS,
        }
        if tools:
            request["tools"] = [_tool(name, kind) for name, kind in tools.items()]
        return _Session(self._completions, self._model, request)

    async def close(self) -> None:
        await self._client.close()


class _PartialCall(msgspec.Struct):
    id: str = ""
    name: str = ""
    arguments: str = ""


class _Session:
    def __init__(
        self, completions: openai.resources.chat.AsyncCompletions, model: str, request: dict[str, Any]
    ) -> None:
        self._completions = completions
        self._model = model
        self._request = request

    def size(self) -> int:
        return len(msgspec.json.encode(self._request))

    async def reply(self, on_text: Callable[[str], None], usage: Usage) -> list[ToolCall]:
        text, finish = "", None
        calls: dict[int, _PartialCall] = defaultdict(_PartialCall)
        try:
            stream = await self._completions.create(
                model=self._model,
                messages=[],
                stream=True,
                stream_options={"include_usage": True},
                extra_body=self._request,
            )
            async with stream:
                async for chunk in stream:
                    if chunk.usage:
                        usage.input_tokens, usage.output_tokens = (
                            chunk.usage.prompt_tokens,
                            chunk.usage.completion_tokens,
                        )
                    for choice in chunk.choices or ():
                        finish = choice.finish_reason or finish
                        if choice.delta.refusal:
                            raise ModelError("the reply stopped with refusal")
                        if choice.delta.content:
                            text += choice.delta.content
                            on_text(choice.delta.content)
                        for piece in choice.delta.tool_calls or ():
                            call = calls[piece.index]
                            call.id = piece.id or call.id or f"call_{piece.index}"
                            call.name += (piece.function and piece.function.name) or ""
                            call.arguments += (piece.function and piece.function.arguments) or ""
        except openai.APIStatusError as error:
            raise ModelError(status_problem(error.status_code, error.body)) from error
        if finish not in ("stop", "tool_calls"):
            raise ModelError(f"the reply stopped with {finish}" if finish else "the stream was cut")
        return self._finish(text, list(calls.values())) if calls else []

    def _finish(self, text: str, calls: list[_PartialCall]) -> list[ToolCall]:
        made = [{"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in calls]
        self._request["messages"].append({"role": "assistant", "content": text or None, "tool_calls": made})
        try:
            return [ToolCall(call.id, call.name, msgspec.json.decode(call.arguments or "{}")) for call in calls]
        except msgspec.DecodeError as error:
            raise ModelError("a tool call was malformed") from error

    def add_results(self, results: Sequence[ToolResult]) -> None:
        self._request["messages"] += ({"role": "tool", "tool_call_id": r.id, "content": r.text} for r in results)
