"""Sends what is in the outbox, by SMTP and by signed webhook."""

import asyncio
import http.client
import logging
import smtplib
import ssl
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from standardwebhooks import Webhook

from corpus_server.actions import wording
from corpus_server.actions.inbox import Inbox, Item
from corpus_server.actions.outbox import Delivery, Outbox
from corpus_server.database import to_json
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 20
Outcome = tuple[str, str]  # the delivery's next state, and the problem if there was one


class _CancelledError(Exception):
    pass


class Courier:
    def __init__(self, settings: Settings, inbox: Inbox, outbox: Outbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._outbox = outbox

    async def keep_sending(self) -> None:
        first = True
        while self._settings.smtp_url or self._settings.webhook_url:
            try:
                await asyncio.to_thread(self._outbox.recover, all_leases=first)  # only one server runs on this data
                first = False
                while await asyncio.to_thread(self._send_next):
                    pass
            except Exception as error:
                log.error("The outbox cannot be worked: %r", error)
            await asyncio.sleep(1)

    def _send_next(self) -> bool:
        delivery = self._outbox.lease()
        item = delivery and self._inbox.get(delivery.item)
        if not delivery or not item:
            return False
        begun = False

        def begin() -> None:
            nonlocal begun
            if not (begun := self._outbox.begin(delivery)):
                raise _CancelledError

        try:
            state, problem = (self._post if delivery.channel == "webhook" else self._mail)(delivery, item, begin)
        except smtplib.SMTPResponseException as error:
            state, problem = (
                "failed" if error.smtp_code >= 500 else "pending",
                f"the mail server said {error.smtp_code}",
            )
        except Exception as error:
            state, problem = "unknown" if begun else "pending", f"{type(error).__name__}: {error}"
        if problem:
            log.warning("Delivery %s by %s is %s: %s", delivery.id, delivery.channel, state, problem)
        self._outbox.finish(delivery, state, problem)
        return True

    def _mail(self, delivery: Delivery, item: Item, begin: Callable[[], None]) -> Outcome:
        url, message = urlsplit(self._settings.smtp_url), wording.mail(delivery, item, self._settings)
        host, tls = url.hostname or "", ssl.create_default_context()
        if url.scheme == "smtps":
            client: smtplib.SMTP = smtplib.SMTP_SSL(
                host, url.port or 465, "askme", timeout=TIMEOUT_SECONDS, context=tls
            )
        else:
            client = smtplib.SMTP(host, url.port or 587, "askme", timeout=TIMEOUT_SECONDS)
        with closing(client):
            if url.scheme == "smtp" and host not in ("localhost", "127.0.0.1", "::1"):
                client.starttls(context=tls)
            client.ehlo_or_helo_if_needed()
            if url.username:
                client.login(unquote(url.username), unquote(url.password or ""))
            for command, address in ((client.mail, message["From"]), (client.rcpt, message["To"])):
                if (reply := command(address))[0] >= 400:
                    raise smtplib.SMTPResponseException(*reply)
            begin()
            if (reply := client.data(message.as_bytes(policy=message.policy.clone(linesep="\r\n"))))[0] >= 400:
                raise smtplib.SMTPResponseException(*reply)
        return "sent", ""

    def _post(self, delivery: Delivery, item: Item, begin: Callable[[], None]) -> Outcome:
        """http.client follows no redirect and uses no proxy, and the reply's body is never read."""
        url, secret, now = urlsplit(self._settings.webhook_url), self._settings.webhook_secret, datetime.now(UTC)
        shared = ("id", "role", "email", "name", "message", "transcript", "summary", "starts", "ends")
        body = to_json({"type": f"{item.action}.{delivery.event}", "data": {key: getattr(item, key) for key in shared}})
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": delivery.id,
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret if secret.startswith("whsec_") else secret.encode()).sign(
                delivery.id, now, body
            ),
        }
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        with closing(connect(url.hostname or "", url.port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.connect()
            begin()
            connection.request("POST", url._replace(scheme="", netloc="").geturl() or "/", body.encode(), headers)
            with connection.getresponse() as response:
                status = response.status
        if 200 <= status < 300:
            return "sent", ""
        return "pending" if status >= 500 or status in (408, 429) else "failed", f"the receiver said {status}"
