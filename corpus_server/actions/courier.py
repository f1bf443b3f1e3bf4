"""Sends what is in the outbox, by SMTP and by signed webhook."""

import asyncio
import logging
import smtplib
from collections.abc import Callable
from http import HTTPStatus

from corpus_server.actions import mail, webhook, wording
from corpus_server.actions.inbox import Inbox, Item
from corpus_server.actions.outbox import Delivery, Outbox
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
FIRST_LASTING_REFUSAL = 500
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
Outcome = tuple[str, str]  # the delivery's next state, and the problem if there was one


class _CancelledError(Exception):
    pass


class Courier:
    def __init__(self, settings: Settings, inbox: Inbox, outbox: Outbox, owner_name: Callable[[], str]) -> None:
        self._settings = settings
        self._inbox = inbox
        self._outbox = outbox
        self._owner_name = owner_name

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
        except smtplib.SMTPAuthenticationError as error:
            state, problem = _after_refusal(error), "the mail server refused the name or password in smtp_url"
        except smtplib.SMTPResponseException as error:
            state, problem = _after_refusal(error), f"the mail server said {error.smtp_code}"
        except Exception as error:
            state, problem = "unknown" if begun else "pending", f"{type(error).__name__}: {error}"
        if problem:
            log.warning("Delivery %s by %s is %s: %s", delivery.id, delivery.channel, state, problem)
        self._outbox.finish(delivery, state, problem)
        return True

    def _mail(self, delivery: Delivery, item: Item, begin: Callable[[], None]) -> Outcome:
        mail.send(wording.mail(delivery, item, self._settings, self._owner_name()), self._settings, begin)
        return "sent", ""

    def _post(self, delivery: Delivery, item: Item, begin: Callable[[], None]) -> Outcome:
        status = webhook.post(delivery, item, self._settings, begin)
        if HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
            return "sent", ""
        may_pass = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRY_LATER
        return "pending" if may_pass else "failed", f"the receiver said {status}"


def _after_refusal(error: smtplib.SMTPResponseException) -> str:
    return "failed" if error.smtp_code >= FIRST_LASTING_REFUSAL else "pending"
