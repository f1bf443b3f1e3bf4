"""The log's format, and where spans go."""

import logging
import os
from datetime import UTC, datetime

from corpus_server.database import to_json
from corpus_server.errors import AskmeError
from corpus_server.settings import GitOrigin, MailServer, Settings

LEAST_SECRET_CHARACTERS = 8  # a shorter one would blot out ordinary words


class _Formatter(logging.Formatter):
    """Formats the log, and masks the configured secrets, whatever a library puts in a message."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        variables = (
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            *(action.secret_env for action in settings.actions.values()),
        )
        keys = (os.environ.get(variable, "") for variable in variables)
        password = MailServer.at(settings.smtp_url).password if settings.smtp_url else ""
        secrets = (
            settings.api_key,
            settings.meili_key,
            settings.webhook_secret,
            settings.git_key,
            settings.smtp_url,
            password,
        )
        self._secrets = [
            secret
            for secret in (*secrets, GitOrigin.of(settings).token, *keys)
            if len(secret) >= LEAST_SECRET_CHARACTERS
        ]

    def format(self, record: logging.LogRecord) -> str:
        """Return a record as a line of text or JSON, with the secrets masked."""
        message = super().format(record)
        fields = getattr(record, "fields", {})
        for secret in self._secrets:
            message = message.replace(secret, "[secret]")
        if not self._as_json:
            return " ".join([message, *(f"{name}={value}" for name, value in fields.items())])
        time = datetime.fromtimestamp(record.created, UTC)
        return to_json(
            {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message, **fields}
        )


def start(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("corpus_server").setLevel(logging.INFO)
    if settings.otlp_url:
        _export_spans(settings.otlp_url)


def _export_spans(url: str) -> None:
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError as error:
        raise AskmeError("The setting `otlp_url` needs the extra askme[tracing].") from error
    provider = TracerProvider(resource=Resource.create({"service.name": "askme"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=url)))
    trace.set_tracer_provider(provider)
