"""OpenAI's Responses API. Its current models take tools together with reasoning only here."""

from collections.abc import Sequence, Set
from functools import partial
from http import HTTPStatus

import openai
from openai.types.responses import Response, ResponseStreamEvent

from corpus_server.agent.llm.providers.base import Json, Reply, Session, ToolCall, ToolResult
from corpus_server.agent.llm.providers.failures import Option, StatusError, stopped_early
from corpus_server.agent.llm.providers.openai_client import OpenAIModel
from corpus_server.agent.turn import Usage
from retrieval_mcp.tools import Arguments, description, input_schema


class OpenAIResponses(OpenAIModel):
    async def reply(self, session: Session, limit: int, usage: Usage) -> Reply:
        """Yield a reply's text as it comes, and then its tool calls. Its tokens are counted in `usage`."""
        final: Response | None = None
        with self._explaining_errors():
            async with await self._negotiate(session, partial(self._send, session, limit)) as stream:
                async for event in stream:
                    if event.type == "response.output_text.delta":
                        yield event.delta
                    elif event.type == "response.refusal.delta":
                        raise stopped_early("refusal")
                    elif event.type == "error":
                        raise StatusError(HTTPStatus.OK, f"{event.code}: {event.message}", self.connection.key)
                    elif event.type in ("response.completed", "response.incomplete", "response.failed"):
                        final = event.response
        for call in self._finish(session, final, usage):
            yield call

    def add_results(self, session: Session, results: Sequence[ToolResult]) -> None:
        session.messages += (
            {"type": "function_call_output", "call_id": result.id, "output": result.text} for result in results
        )

    def _tool(self, name: str, kind: type[Arguments]) -> Json:
        """Describe a tool. Left out, `strict` would make every optional argument a required one."""
        about = {"description": description(kind), "parameters": input_schema(kind)}
        return {"type": "function", "name": name, "strict": False, **about}

    async def _send(
        self, session: Session, limit: int, options: Set[Option]
    ) -> openai.AsyncStream[ResponseStreamEvent]:
        # OpenAI is asked to keep nothing, so its reasoning has to travel with the request.
        request: Json = {"instructions": session.system, "input": session.messages, "store": False}
        if Option.TOOLS in options:
            request["tools"] = session.tools
        if Option.ENCRYPTED_REASONING in options:
            request["include"] = ["reasoning.encrypted_content"]
        if Option.EFFORT in options:
            request["reasoning"] = {"effort": self.connection.effort}
        with self._explaining_errors():
            return await self._client.responses.create(
                model=self.connection.model, max_output_tokens=limit, stream=True, extra_body=request
            )

    def _finish(self, session: Session, final: Response | None, usage: Usage) -> list[ToolCall]:
        if not final:
            raise stopped_early(None)
        if final.usage:
            usage.input_tokens = final.usage.input_tokens
            usage.output_tokens = final.usage.output_tokens
        if final.error:
            raise StatusError(HTTPStatus.OK, f"{final.error.code}: {final.error.message}", self.connection.key)
        if final.status != "completed":
            reason = final.incomplete_details.reason if final.incomplete_details else final.status
            raise stopped_early(reason)
        session.messages += (item.to_dict(mode="json", exclude_none=True) for item in final.output)
        calls = (item for item in final.output if item.type == "function_call")
        return [ToolCall.from_json(call.call_id, call.name, call.arguments) for call in calls]
