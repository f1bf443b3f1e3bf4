"""Model providers. An SDK is imported only when it is chosen, since that takes seconds."""

import os
from urllib.parse import urlsplit

from msgspec.structs import replace

from corpus_server.agent.llm.providers.base import Endpoint, Model
from corpus_server.errors import AskmeError
from corpus_server.loopback import bypass_proxies
from corpus_server.settings import Settings, VisitorProvider

DEFAULT_CLAUDE = "claude-sonnet-5-6"
ADDRESSES = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
OLLAMA_PORT = 11434
OLLAMA_CONTEXT_TOKENS = 4096
USUAL_CONTEXT_TOKENS = 100_000
REPLY_SHARE = 0.25  # the most of a context that is kept for the reply


def open_model(settings: Settings) -> Model | None:
    if settings.provider == "quote":
        return None
    variable = f"{settings.provider.upper()}_API_KEY"
    key = settings.api_key or os.environ.get(variable, "")
    # A local OpenAI-compatible server takes any key.
    if not key and not (settings.provider == "openai" and settings.base_url):
        raise AskmeError(f"The provider {settings.provider} needs a key. Set ASKME_API_KEY or {variable}.")
    return _connect(settings, key or "no-key")


def open_visitors_model(settings: Settings, chosen: VisitorProvider, key: str) -> Model:
    theirs = replace(settings, provider=chosen.provider, model=chosen.model, base_url=chosen.base_url)
    return _connect(replace(theirs, openai_api="auto", context_tokens=0), key)


def _connect(settings: Settings, key: str) -> Model:
    """Return the adapter for the provider and protocol that the settings choose."""
    bypass_proxies()
    base_url = settings.base_url or ADDRESSES[settings.provider]
    address = urlsplit(base_url)
    usual = OLLAMA_CONTEXT_TOKENS if address.netloc.endswith(f":{OLLAMA_PORT}") else USUAL_CONTEXT_TOKENS
    context = settings.context_tokens or usual
    effort = "" if settings.effort == "default" else settings.effort
    output = min(settings.max_output_tokens, int(context * REPLY_SHARE))
    connection = Endpoint(settings.model or DEFAULT_CLAUDE, key, base_url, effort, context, output)
    if settings.provider == "anthropic":
        from corpus_server.agent.llm.providers.anthropic_messages import AnthropicMessages

        return AnthropicMessages(connection)
    if not settings.model:
        raise AskmeError("The provider openai needs a model's name. Set ASKME_MODEL.")
    from corpus_server.agent.llm.providers.openai_chat import OpenAIChat
    from corpus_server.agent.llm.providers.openai_responses import OpenAIResponses

    is_openai = f".{address.hostname}".endswith(".api.openai.com")
    uses_responses_api = is_openai if settings.openai_api == "auto" else settings.openai_api == "responses"
    if uses_responses_api:
        return OpenAIResponses(connection)
    return OpenAIChat(connection)
