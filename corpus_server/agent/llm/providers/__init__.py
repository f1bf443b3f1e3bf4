"""Model providers. An SDK is imported only when it is chosen, since that takes seconds."""

import os

from corpus_server.agent.llm.providers.base import Model
from corpus_server.errors import AskmeError
from corpus_server.settings import Settings

DEFAULT_CLAUDE = "claude-sonnet-5-6"


def open_model(settings: Settings) -> Model | None:
    if settings.provider == "quote":
        return None
    variable = f"{settings.provider.upper()}_API_KEY"
    key = settings.api_key or os.environ.get(variable, "")
    # A local OpenAI-compatible server takes any key.
    if not key and not (settings.provider == "openai" and settings.base_url):
        raise AskmeError(f"The provider {settings.provider} needs a key. Set ASKME_API_KEY or {variable}.")
    return connect(settings.provider, settings.model, key or "none", settings.base_url)


def connect(provider: str, model: str, key: str, base_url: str) -> Model:
    if provider == "anthropic":
        from corpus_server.agent.llm.providers.anthropic_model import AnthropicModel

        return AnthropicModel(model or DEFAULT_CLAUDE, key, base_url or "https://api.anthropic.com")
    if not model:
        raise AskmeError("The provider openai needs a model's name. Set ASKME_MODEL.")
    from corpus_server.agent.llm.providers.openai_model import OpenAIModel

    return OpenAIModel(model, key, base_url)
