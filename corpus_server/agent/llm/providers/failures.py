"""How a provider fails, in words for the owner's log."""

import re
from collections.abc import Set
from enum import Enum
from http import HTTPStatus

MAX_DETAIL_CHARACTERS = 200
_OVERLOADED = 529
# Ollama and vLLM refuse with 400, OpenRouter with 404, Mistral with 422 and llama.cpp with 500.
_REFUSING = (400, 404, 422, 500, 501)
# Words in a provider's error which say that the same request will always be refused.
_LASTING = re.compile(r"(?i)support|requires|unknown|unrecognized|not (?:permitted|allowed|enabled)|forbidden")
_OUT_OF_CREDIT = re.compile(r"(?i)insufficient.(?:quota|balance|credits)|credit balance|usage limits|PerDay")


class Option(Enum):
    """A part of a request that can be done without. Its value is a pattern that finds it in a server's refusal.

    If a refusal names several, the first in this list is given up, so the effort goes before the tools.
    """

    ENCRYPTED_REASONING = "encrypted.content"
    EFFORT = "effort|reasoning|thinking"
    THINKING_WITH_TOOLS = "reasoning_effort to .?none"  # without it, a request with tools says not to think
    TOOLS = r"\btools?\b|tool.(?:choice|use|call)|function.call|not support .?none"
    STREAM_OPTIONS = "stream_options"
    MAX_TOKENS = "max_completion_tokens"  # Azure asks for the newer name, which other servers ignore


class ModelError(Exception):
    """The model gave no usable reply. The message is for the owner's log, and holds no key."""


class CutShortError(ModelError):
    """The reply reached its limit. Its whole sentences are still good."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the reply stopped with {reason}: raise max_output_tokens, or lower effort")


class StatusError(ModelError):
    def __init__(self, status: int, body: object, key: str) -> None:
        self._status = status
        self._body = str(body)
        super().__init__(f"HTTP {status}: {self._cause().replace(key, '[secret]')[:MAX_DETAIL_CHARACTERS]}")

    @property
    def will_last(self) -> bool:
        """Whether the server would refuse the same request again.

        Not every refusal lasts: a server may fail just once, on a tool call that its model garbled.
        """
        return bool(_LASTING.search(self._body))

    @property
    def is_the_callers(self) -> bool:
        """Whether the fault lies with the key or its account, and not with a provider that is busy or down."""
        is_busy = self._status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        is_refused = HTTPStatus.BAD_REQUEST <= self._status < HTTPStatus.INTERNAL_SERVER_ERROR and not is_busy
        return is_refused or bool(_OUT_OF_CREDIT.search(self._body))

    def refused_among(self, options: Set[Option]) -> Option | None:
        """Return the first of these options that the error names, or None if it is no refusal of an option."""
        named = (option for option in Option if option in options and re.search(option.value, self._body, re.I))
        return next(named, None) if self._status in _REFUSING else None

    def _cause(self) -> str:
        """Return the cause in our words. A refusal's own message is left out, because some repeat a part of the key."""
        if self._status == HTTPStatus.PAYMENT_REQUIRED or _OUT_OF_CREDIT.search(self._body):
            return "the account's quota or credit is used up"
        if self._status == _OVERLOADED or "overloaded" in self._body:
            return "overloaded"
        match self._status:
            case HTTPStatus.UNAUTHORIZED | HTTPStatus.FORBIDDEN:
                return "the key was refused"
            case HTTPStatus.NOT_FOUND:
                return "no such model or address"
            case HTTPStatus.TOO_MANY_REQUESTS:
                return "rate limited"
        return self._body


def stopped_early(reason: str | None) -> ModelError:
    if reason in ("max_tokens", "length", "max_output_tokens", "model_context_window_exceeded"):
        return CutShortError(reason)
    cause = f"the reply stopped with {reason}" if reason else "the stream was cut"
    return ModelError(cause)
