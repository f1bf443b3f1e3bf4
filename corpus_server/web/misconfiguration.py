"""Mistakes in the settings that only a request can show. No visitor sees the cause, so the owner is told."""

import ipaddress
import logging
import re
from collections import deque

log = logging.getLogger(__name__)
MAX_REMEMBERED = 10


class Misconfiguration:
    def __init__(self) -> None:
        self.latest: deque[str] = deque(maxlen=MAX_REMEMBERED)
        self._logged = 0

    def widget_refused(self, origin: str) -> None:
        if re.fullmatch(r"https?://[\w.:\[\]-]{1,200}", origin, re.ASCII):
            self._add(f"The widget was refused on {origin}. If that site is yours, add it to widget_origins.")

    def forwarded(self, client: str, forwarded_for: str) -> None:
        """Notice a proxy that is not trusted.

        `client` is the IP address that the rate limits count. Behind a trusted proxy, it is taken from the header
        `X-Forwarded-For`. A stranger can send that header too, but not from a private address.
        """
        if client != forwarded_for.partition(",")[0].strip() and _is_private(client):
            self._add(
                f"Requests come through a proxy at {client}, so all visitors share one rate limit. "
                "If it is yours, add it to trusted_proxies."
            )

    def _add(self, problem: str) -> None:
        if problem not in self.latest:
            self.latest.append(problem)
            self._logged += 1
            if self._logged <= MAX_REMEMBERED:
                log.warning(problem)


def _is_private(address: str) -> bool:
    try:
        return not ipaddress.ip_address(address).is_global
    except ValueError:
        return False
