"""Posting one event to the owner's webhook."""

import http.client
from base64 import b64encode
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from standardwebhooks import Webhook
from standardwebhooks.webhooks import EmptyWebhookSecretError

from corpus_server.actions.delivery.outbox import Delivery
from corpus_server.actions.inbox import Item
from corpus_server.database import to_json
from corpus_server.settings import Settings

TIMEOUT_SECONDS = 20
_POSTED_FIELDS = ("id", "role", "email", "name", "message", "transcript", "summary", "starts", "ends", "fields")


def post(delivery: Delivery, item: Item, settings: Settings, begin: Callable[[], None]) -> int:
    """Post an event, and return the reply's status. No redirect is followed, no proxy used, and the body never read."""
    url = urlsplit(settings.webhook_url)
    now = datetime.now(UTC)
    event = {
        "type": f"{item.action}.{delivery.event}",
        "sequence": delivery.sequence,
        "timestamp": datetime.fromtimestamp(delivery.happened, UTC),
        "data": {key: getattr(item, key) for key in _POSTED_FIELDS},
    }
    body = to_json(event)
    headers = {
        "Content-Type": "application/json",
        "Idempotency-Key": delivery.id,
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(
            signer.sign(delivery.id, now, body) for signer in _signers(settings.webhook_secret)
        ),
    }
    if url.username:
        credentials = f"{unquote(url.username)}:{unquote(url.password or '')}"
        headers["Authorization"] = f"Basic {b64encode(credentials.encode()).decode()}"
    connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    target = url._replace(scheme="", netloc="", path=url.path or "/").geturl()
    with closing(connect(url.hostname or "", url.port or connect.default_port, timeout=TIMEOUT_SECONDS)) as connection:
        connection.connect()
        begin()
        connection.request("POST", target, body.encode(), headers)
        with connection.getresponse() as response:
            return response.status


def reference_signer(secret: str) -> Webhook | None:
    """Return a signer that reads a secret as Base64, with or without `whsec_`, as Standard Webhooks does."""
    with suppress(ValueError, EmptyWebhookSecretError):
        return Webhook(secret)
    return None


def _signers(secret: str) -> list[Webhook]:
    """Return a signer for each way that a receiver may read the secret.

    A secret that begins with `whsec_` is read as Base64. Any other may be read as plain text or as Base64.
    """
    reference = reference_signer(secret)
    if reference and secret.startswith("whsec_"):
        return [reference]
    return list(filter(None, [Webhook(secret.encode()), reference]))
