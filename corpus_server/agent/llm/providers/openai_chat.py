"""The Chat Completions API, as Ollama, llama.cpp, Gemini, DeepSeek, Azure and their like speak it."""

import re
from collections.abc import Sequence, Set
from functools import partial

import openai
from msgspec import Struct
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDelta, ChoiceDeltaToolCall

from corpus_server.agent.llm.providers.base import Json, Reply, Session, ToolCall, ToolResult
from corpus_server.agent.llm.providers.failures import Option, stopped_early
from corpus_server.agent.llm.providers.openai_client import OpenAIModel
from corpus_server.agent.turn import Usage
from retrieval_mcp.tools import Arguments, description, input_schema

_REASONING_FIELDS = ("reasoning_content", "reasoning_details")  # DeepSeek's and OpenRouter's, wanted back
# A block of thought that is closed or still open, or what may be the start of its tag.
_THOUGHT = re.compile(r"<(think|thinking|thought)>.*?(?:</\1>\s*|\Z)|<[a-z]{0,8}\Z", re.S)


class _Call(Struct):
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extras: Json = {}  # Gemini's thought signature is among them

    def as_sent(self) -> Json:
        function = {"name": self.name, "arguments": self.arguments or "{}"}
        return {**self.extras, "id": self.id, "type": "function", "function": function}


class _Message(Struct):
    """The assistant's message, put together from its deltas."""

    content: str = ""
    reasoning: Json = {}
    calls: list[_Call] = []
    spoken: int = 0  # how many characters of the answer's text `add` has returned

    def add(self, delta: ChoiceDelta) -> str:
        """Take in a delta, and return what it adds to the answer's text."""
        if delta.refusal:
            raise stopped_early("refusal")
        for name in _REASONING_FIELDS:
            more = getattr(delta, name, None)
            if more is not None:
                self.reasoning[name] = self.reasoning[name] + more if name in self.reasoning else more
        for piece in delta.tool_calls or ():
            self._add_to_call(piece)
        self.content += delta.content or ""
        new = _THOUGHT.sub("", self.content)[self.spoken :]
        self.spoken += len(new)
        return new

    def _add_to_call(self, piece: ChoiceDeltaToolCall) -> None:
        """Add a piece to its tool call.

        A new id or a second name starts a new call. The index is not enough, since Gemini gives parallel calls no
        index, or all the same one.
        """
        name, arguments = (piece.function.name, piece.function.arguments) if piece.function else ("", "")
        if piece.id:
            call = next((call for call in self.calls if call.id == piece.id), None)
        else:
            call = next((call for call in reversed(self.calls) if piece.index in (None, call.index)), None)
            if call and call.name and name:
                call = None
        if not call:
            call = _Call(piece.index, piece.id or f"call_{len(self.calls)}")
            self.calls.append(call)
        call.name = name or call.name
        call.arguments += arguments or ""
        call.extras |= piece.model_extra or {}

    def as_sent(self) -> Json:
        calls = [call.as_sent() for call in self.calls]
        return {"role": "assistant", "content": self.content or None, "tool_calls": calls, **self.reasoning}


class OpenAIChat(OpenAIModel):
    async def reply(self, session: Session, limit: int, usage: Usage) -> Reply:
        """Yield a reply's text as it comes, and then its tool calls. Its tokens are counted in `usage`."""
        message = _Message()
        finish = None
        with self._explaining_errors():
            async with await self._negotiate(session, partial(self._send, session, limit)) as stream:
                async for chunk in stream:
                    counted = chunk.usage
                    if counted:  # Gemini counts its thinking in the total alone
                        output = max((counted.total_tokens or 0) - counted.prompt_tokens, counted.completion_tokens)
                        usage.input_tokens = counted.prompt_tokens
                        usage.output_tokens = output
                    for choice in chunk.choices or ():
                        finish = choice.finish_reason or finish
                        text = message.add(choice.delta) if choice.delta else ""  # Azure's filter sends no delta
                        if text:
                            yield text
        if finish not in ("stop", "tool_calls"):
            raise stopped_early(finish)
        if message.calls:
            session.messages.append(message.as_sent())
        for call in message.calls:
            yield ToolCall.from_json(call.id, call.name, call.arguments)

    def add_results(self, session: Session, results: Sequence[ToolResult]) -> None:
        session.messages += ({"role": "tool", "tool_call_id": result.id, "content": result.text} for result in results)

    def _tool(self, name: str, kind: type[Arguments]) -> Json:
        function = {"name": name, "description": description(kind), "parameters": input_schema(kind)}
        return {"type": "function", "function": function}

    async def _send(
        self, session: Session, limit: int, options: Set[Option]
    ) -> openai.AsyncStream[ChatCompletionChunk]:
        request: Json = {"messages": [{"role": "system", "content": session.system}, *session.messages]}
        limit_name = "max_tokens" if Option.MAX_TOKENS in options else "max_completion_tokens"
        request[limit_name] = limit
        if Option.TOOLS in options:
            request["tools"] = session.tools
        if Option.EFFORT in options:
            request["reasoning_effort"] = self.connection.effort
        if Option.TOOLS in options and Option.THINKING_WITH_TOOLS not in options:
            request["reasoning_effort"] = "none"
        if Option.STREAM_OPTIONS in options:
            request["stream_options"] = {"include_usage": True}
        with self._explaining_errors():
            return await self._client.chat.completions.create(
                model=self.connection.model, messages=[], stream=True, extra_body=request
            )
