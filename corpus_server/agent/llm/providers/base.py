"""What the loop needs of a model, and what the adapters share."""

import hashlib
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence, Set
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from corpus_server.agent.llm.providers.failures import ModelError, Option, StatusError
from corpus_server.agent.turn import Usage
from retrieval_mcp.tools import Arguments

log = logging.getLogger(__name__)
T = TypeVar("T")
ToolSet = Mapping[str, type[Arguments]]
Json = dict[str, Any]
BYTES_A_TOKEN = 3  # English has about four, and Chinese three


class Endpoint(Struct, frozen=True):
    model: str
    key: str
    base_url: str
    effort: str  # empty leaves it to the provider
    context_tokens: int
    output_tokens: int

    def __repr__(self) -> str:
        return f"Endpoint({self.model!r})"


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

    @classmethod
    def from_json(cls, call_id: str, name: str, arguments: str) -> "ToolCall":
        try:
            return cls(call_id, name, msgspec.json.decode(arguments or "{}"))
        except msgspec.DecodeError as error:
            raise ModelError("a tool call was malformed") from error


class ToolResult(Struct, frozen=True):
    id: str
    text: str
    failed: bool = False


Reply = AsyncGenerator[str | ToolCall, None]


class Session(Struct):
    """One exchange with a model, in its provider's shapes. It is only ever appended to."""

    system: str
    messages: list[Json]
    tools: list[Json]
    replies: int = 0  # how many replies the server has begun

    def size(self) -> int:
        """Return the bytes of the next request."""
        return len(msgspec.json.encode(self))


class Model(ABC):
    def __init__(self, connection: Endpoint) -> None:
        self.connection = connection
        self.refused: set[Option] = set()  # what the server is known to refuse, which is not sent again

    @property
    def room(self) -> int:
        """The bytes that a request may have."""
        return (self.connection.context_tokens - self.connection.output_tokens) * BYTES_A_TOKEN

    def open(self, prompt: Prompt, tools: ToolSet) -> Session:
        messages = [{"role": message.role, "content": message.text} for message in prompt.messages]
        return Session(prompt.system, messages, [self._tool(name, kind) for name, kind in tools.items()])

    @abstractmethod
    def reply(self, session: Session, limit: int, usage: Usage) -> Reply:
        """Yield text as it comes, then any calls. `usage` is filled in on the way, so it is right after a failure."""

    @abstractmethod
    def add_results(self, session: Session, results: Sequence[ToolResult]) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def _tool(self, name: str, kind: type[Arguments]) -> Json: ...

    async def _negotiate(self, session: Session, send: Callable[[Set[Option]], Awaitable[T]]) -> T:
        """Send a request, and again without each option that the server refuses. Remember what then worked."""
        options = set(Option) - self.refused
        if not session.tools:
            options.discard(Option.TOOLS)
        if not self.connection.effort:
            options.discard(Option.EFFORT)
        dropped: set[Option] = set()
        lasting: set[Option] = set()
        while True:
            try:
                stream = await send(options - dropped)
                break
            except StatusError as error:
                option = error.refused_among(options - dropped)
                # In a later round the options have worked once, so the fault is another.
                if session.replies or not option:
                    raise
                dropped.add(option)
                if error.will_last:
                    lasting.add(option)
        for option in lasting - self.refused:
            log.info("The model %s refuses %s, and is asked without", self.connection.model, option.name.lower())
        self.refused |= lasting
        session.replies += 1
        return stream
