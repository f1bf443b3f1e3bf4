"""The log's format, and where spans go."""

import logging
import os
from datetime import UTC, datetime

from corpus_server.database import to_json
from corpus_server.errors import AskmeError
from corpus_server.masking import keep_out_of_the_log, masked
from corpus_server.settings import GitOrigin, MailServer, Settings


class _Formatter(logging.Formatter):
    """Formats the log, and masks the owner's secrets, whatever a library puts in a message."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"

    def format(self, record: logging.LogRecord) -> str:
        """Return a record as a line of text or JSON, with the secrets masked."""
        message = masked(super().format(record))
        fields = getattr(record, "fields", {})
        if not self._as_json:
            return " ".join([message, *(f"{name}={value}" for name, value in fields.items())])
        time = datetime.fromtimestamp(record.created, UTC)
        return to_json(
            {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message, **fields}
        )


def start(settings: Settings) -> None:
    """Set up the log, and send spans to `otlp_url` if it is set."""
    for secret in _secrets_of(settings):
        keep_out_of_the_log(secret)
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("corpus_server").setLevel(logging.INFO)
    if settings.otlp_url:
        _export_spans(settings.otlp_url)


def _secrets_of(settings: Settings) -> list[str]:
    """Return the secrets in the settings, and those in the environment that they refer to."""
    variables = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"]
    variables += [action.secret_env for action in settings.actions.values()]
    mail_password = MailServer.at(settings.smtp_url).password if settings.smtp_url else ""
    return [
        settings.api_key,
        settings.meili_key,
        settings.webhook_secret,
        settings.git_key,
        settings.smtp_url,
        mail_password,
        GitOrigin.of(settings).token,
        *(os.environ.get(variable, "") for variable in variables),
    ]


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
