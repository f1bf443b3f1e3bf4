"""Sends what is in the outbox: mail, the webhook, and connected actions."""

import asyncio
import logging
import smtplib
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from corpus_server.actions.connected import calling
from corpus_server.actions.connected.calling import CallResult
from corpus_server.actions.connected.network import DEADLINE_SECONDS
from corpus_server.actions.decisions import Decisions
from corpus_server.actions.delivery import mail, webhook, wording
from corpus_server.actions.delivery.outbox import Delivery, Outbox
from corpus_server.actions.inbox import Inbox, Item
from corpus_server.actions.registry import Registry
from corpus_server.database import Database
from corpus_server.library.library import Library

log = logging.getLogger(__name__)
FIRST_LASTING_REFUSAL = 500  # of SMTP's reply codes. A lower one means "try again later".
CALLS_AT_ONCE = 4
POLL_SECONDS = 0.1
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class _CancelledError(Exception):
    pass


class Deliverer:
    def __init__(self, library: Library, state: Database, registry: Registry) -> None:
        self._library = library
        self._state = state
        self._inbox = Inbox(state)
        self._outbox = Outbox(state)
        self._registry = registry
        self._decisions = Decisions(library, state, registry)
        self._callers = ThreadPoolExecutor(CALLS_AT_ONCE, "actions")

    async def keep_sending(self) -> None:
        """Send whatever is due, once a second. The first round takes up what an earlier process left half done."""
        first = True
        while True:
            try:
                await asyncio.to_thread(self._recover, all_leases=first)  # only one server runs on this data
                first = False
                while await asyncio.to_thread(self._send_next):
                    pass
            except sqlite3.Error as error:
                log.error("The outbox cannot be worked: %r", error)
            await asyncio.sleep(1)

    async def carry_out(self, item: Item) -> Item:
        """Make a connected action's first try while its visitor waits, and return the item as it then stands."""
        if item.state != "queued":
            return item
        await asyncio.get_running_loop().run_in_executor(self._callers, self._send_next, item.id)
        # A second click, or `keep_sending`, may have taken the delivery first. If so, wait for its result.
        for _ in range(int(DEADLINE_SECONDS / POLL_SECONDS)):
            calls = (delivery for delivery in self._outbox.of(item.id) if delivery.channel == "action")
            if not any(call.state in ("leased", "sending") for call in calls):
                break
            await asyncio.sleep(POLL_SECONDS)
        return self._inbox.get(item.id) or item

    def close(self) -> None:
        self._callers.shutdown(cancel_futures=True)

    def _recover(self, *, all_leases: bool) -> None:
        for delivery in self._outbox.recover(all_leases=all_leases):
            item = self._inbox.get(delivery.item)
            if item and delivery.channel == "action":
                self._settle(item, CallResult("unknown"))

    def _send_next(self, item_id: str = "") -> bool:
        """Try the next delivery that is due, and return whether there was one. With `item_id`, try only its call."""
        delivery = self._outbox.lease(item_id)
        item = self._inbox.get(delivery.item) if delivery else None
        if not delivery or not item:
            return False
        outcome = self._call(delivery, item) if delivery.channel == "action" else self._tell(delivery, item)
        if outcome.problem and not outcome.refusal:
            log.warning("Delivery %s by %s is %s: %s", delivery.id, delivery.channel, outcome.state, outcome.problem)
        with self._state.transaction():
            self._outbox.finish(delivery, outcome.state, outcome.problem)
            if delivery.channel == "action":
                self._settle(item, outcome)
        return True

    def _settle(self, item: Item, outcome: CallResult) -> None:
        """Store what a connected action's service replied, and tell the owner once nothing more will be tried."""
        self._inbox.add_result(item.id, outcome.shown, outcome.refusal)
        is_lookup = self._registry.get(item.action).is_lookup
        if outcome.state == "sent":
            same_content = "" if is_lookup else item.fingerprint
            self._outbox.cancel_failed_calls(item.action, same_content)
        settled = self._inbox.get(item.id)
        if settled and settled.state != "queued":
            self._decisions.announce(settled, owner=not is_lookup)

    def _call(self, delivery: Delivery, item: Item) -> CallResult:
        action = self._registry.get(item.action)
        if not action.connection or action.revision != item.revision:
            return CallResult("failed", "the action was changed before this could be sent")
        if self._registry.rule(item.role, action) == "deny":
            return CallResult("failed", self._registry.obstacle(action) or "the policy has denied it since")
        secret = self._registry.secret_of(action)
        return calling.call(action.connection, item.fields, delivery.id, secret, lambda: self._outbox.begin(delivery))

    def _tell(self, delivery: Delivery, item: Item) -> CallResult:
        """Send one mail or webhook. A failure after it may have arrived is `unknown`, not `pending`."""
        if delivery.channel == "webhook":
            address = self._library.settings.webhook_url
            send = self._post
        else:
            address = self._library.settings.smtp_url
            send = self._mail
        if not address:
            return CallResult("failed", "its settings have been removed")
        begun = False

        def begin() -> None:
            nonlocal begun
            begun = self._outbox.begin(delivery)
            if not begun:
                raise _CancelledError

        try:
            return send(delivery, item, begin)
        except smtplib.SMTPAuthenticationError as error:
            return CallResult(_after_refusal(error), "the mail server refused the name or password in smtp_url")
        except smtplib.SMTPResponseException as error:
            return CallResult(_after_refusal(error), f"the mail server said {error.smtp_code} {_reason_of(error)}")
        except Exception as error:
            state = "unknown" if begun else "pending"
            return CallResult(state, f"{type(error).__name__}: {error}")

    def _mail(self, delivery: Delivery, item: Item, begin: Callable[[], None]) -> CallResult:
        message = wording.mail(
            delivery, item, self._registry.get(item.action), self._library.settings, self._library.public_name
        )
        mail.send(message, self._library.settings, begin)
        return CallResult("sent")

    def _post(self, delivery: Delivery, item: Item, begin: Callable[[], None]) -> CallResult:
        status = webhook.post(delivery, item, self._library.settings, begin)
        if HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
            return CallResult("sent")
        problem = f"the receiver said {status}"
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRY_LATER:
            return CallResult("pending", problem)
        return CallResult("failed", problem)


def _after_refusal(error: smtplib.SMTPResponseException) -> str:
    if error.smtp_code >= FIRST_LASTING_REFUSAL:
        return "failed"
    return "pending"


def _reason_of(error: smtplib.SMTPResponseException) -> str:
    reason = error.smtp_error.decode(errors="replace") if isinstance(error.smtp_error, bytes) else error.smtp_error
    return "".join(filter(str.isprintable, " ".join(reason.split())))
