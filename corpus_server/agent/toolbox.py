"""The tools, as one turn uses them."""

from typing import Any, TypeVar

import msgspec

from corpus_server.access.scope import Audience
from corpus_server.agent.turn import ToolUse, Trace
from corpus_server.tools.sandbox import Sandbox
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import Arguments, tool_name

T = TypeVar("T")
# The keys under which a tool's result lists entries that each have a note's path.
_NOTE_LISTS = ("hits", "passages", "matches", "notes", "outgoing", "backlinks", "links")


class Toolbox:
    def __init__(self, sandbox: Sandbox, audience: Audience, trace: Trace, party: str = "") -> None:
        self._sandbox = sandbox
        self._audience = audience
        self._trace = trace
        self._party = party

    def acting_for(self, audience: Audience, trace: Trace) -> "Toolbox":
        """Return the same tools for another audience or trace."""
        return Toolbox(self._sandbox, audience, trace, self._party)

    async def call(self, arguments: Arguments, result_type: type[T]) -> T:
        """Call a tool through the sandbox, and note in the trace the call and the notes that it showed."""
        name = tool_name(type(arguments))
        given = msgspec.to_builtins(arguments)
        try:
            result = msgspec.json.decode(await self._sandbox.call(self._audience, arguments, self._party))
        except ToolError as error:
            self._trace.tools.append(ToolUse(name, given, error.detail))
            raise
        self._trace.tools.append(ToolUse(name, given))
        self._record_paths(result)
        return msgspec.convert(result, result_type)

    def _record_paths(self, result: dict[str, Any]) -> None:
        """Put every note that a result tells of on the trace."""
        for key in _NOTE_LISTS:
            for entry in result.get(key, ()):
                self._trace.paths.add(entry["path"])
                self._record_paths(entry)
