"""What the loop needs of a model."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol

import msgspec
from msgspec import Struct

from corpus_server.agent.turn import Usage
from retrieval_mcp.tools import Arguments

MAX_OUTPUT_TOKENS = 1200
ToolSet = Mapping[str, type[Arguments]]


class ModelError(Exception):
    """The model gave no usable reply. The message is for the owner's log, and holds no key."""


class Message(Struct, frozen=True):
    role: Literal["user", "assistant"]
    text: str


class Prompt(Struct, frozen=True):
    system: str
    messages: tuple[Message, ...]

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: object


class ToolResult(Struct, frozen=True):
    id: str
    text: str
    failed: bool = False


class Session(Protocol):
    """One exchange with a model, which is only ever appended to."""

    def size(self) -> int:
        """The bytes of the next request."""

    async def reply(self, on_text: Callable[[str], None], usage: Usage) -> list[ToolCall]:
        """Streams one reply. `usage` is filled in as it becomes known, so it is right after a failure too."""

    def add_results(self, results: Sequence[ToolResult]) -> None: ...


class Model(Protocol):
    def open(self, prompt: Prompt, tools: ToolSet) -> Session: ...

    async def close(self) -> None: ...


def status_problem(status: int, body: object) -> str:
    """A provider's own message is left out of a refusal, because some repeat the key."""
    causes = {
        401: "the key was refused",
        403: "the key was refused",
        404: "no such model or address",
        429: "rate limited",
    }
    detail = causes.get(status) or ("overloaded" if status == 529 or "overloaded" in str(body) else f"{body!s:.200}")
    return f"HTTP {status}: {detail}"
