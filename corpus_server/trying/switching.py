"""Switching a running site to another provider. Its key goes to `secrets.env`, which its owner alone can read."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream
from msgspec.structs import replace

from corpus_server.agent.llm.provider import Provider
from corpus_server.agent.llm.providers import open_model
from corpus_server.configuration import SECRETS_FILE, checked, secrets_in
from corpus_server.console.writing.editing import with_keys
from corpus_server.console.writing.saving import replace_file
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.masking import keep_out_of_the_log
from corpus_server.settings import Settings

NO_KEY = "no-key"  # replaces an empty key, so that a key from the environment is never sent to another address
OLLAMA = "http://127.0.0.1:11434/v1"
_PLAIN_SETTINGS = ("provider", "model", "base_url")  # no secrets, so they go to the settings file
_VARIABLES = [f"ASKME_{name.upper()}" for name in (*_PLAIN_SETTINGS, "api_key")]


def candidate(settings: Settings, service: str, model: str, base_url: str, key: str) -> Settings:
    """Return the settings for one of the services that the console offers."""
    if service in ("claude", "openai"):
        base_url = ""
        if not key:
            raise AskmeError("Paste the key that you made in your account there.")
    elif service == "ollama":
        base_url = base_url or OLLAMA
    elif not base_url:
        raise AskmeError("Give the address of the service, which usually ends in /v1.")
    if not model and service != "claude":
        raise AskmeError("Give the model's name, as the service writes it.")
    # Printable ASCII without a space, a single quote or a backslash. `_with_key` writes the key between single quotes.
    if not re.fullmatch(r"[!-&(-\[\]-~]{0,500}", key):
        raise AskmeError("That is not a key: it has a space or a sign that no key has.")
    keep_out_of_the_log(key)
    provider = "anthropic" if service == "claude" else "openai"
    chosen = {"provider": provider, "model": model, "base_url": base_url}
    checked("That cannot be tried", chosen)
    return replace(settings, **chosen, api_key=key or NO_KEY)


def without_a_model(settings: Settings) -> Settings:
    return replace(settings, provider="quote", model="", base_url="", api_key="")


def obstacle(settings_file: Path | None) -> str:
    """Return why the console cannot choose the provider, or nothing if it can."""
    file = settings_file.with_name(SECRETS_FILE) if settings_file else None
    if not file or (file.exists() and not os.access(file, os.R_OK)):
        return f"This site cannot write its {SECRETS_FILE}, so choose the model where the server is started."
    in_the_file = secrets_in(file.parent)
    for variable in _VARIABLES:
        if os.environ.get(variable) and os.environ[variable] != in_the_file.get(variable):
            return f"{variable} is set where the server is started, so change the model there."
    return ""


def switch(library: Library, provider: Provider, settings_file: Path | None, chosen: Settings) -> None:
    """Write the chosen provider to the settings and secrets files, and use it from the next question on."""
    if obstacle(settings_file) or not settings_file:
        raise AskmeError(obstacle(settings_file))
    values = {name: getattr(chosen, name) for name in _PLAIN_SETTINGS}
    secrets = settings_file.with_name(SECRETS_FILE)
    with library.writing(), library.changing(**values, api_key=chosen.api_key):
        # The provider is "quote" while the key is replaced, so a failure half way never leaves one service's key in
        # use with the address of another.
        content = with_keys(settings_file, values)
        replace_file(settings_file, with_keys(settings_file, {"provider": "quote"}))
        replace_file(secrets, _with_key(secrets, chosen.api_key), mode=0o600)
        replace_file(settings_file, content)
        for variable in _VARIABLES:
            os.environ.pop(variable, None)
        provider.use(open_model(chosen))


def _with_key(secrets: Path, key: str) -> bytes:
    """Return the file's content with this key, and with no other line about the provider."""
    text = secrets.read_text(encoding="utf-8-sig") if secrets.exists() else ""
    kept = "".join(line.original.string for line in parse_stream(io.StringIO(text)) if line.key not in _VARIABLES)
    lines = [kept.rstrip("\n"), f"ASKME_API_KEY='{key}'" if key else ""]
    return "".join(f"{line}\n" for line in lines if line).encode()
