"""Limits for each address. Addresses are held in memory only."""

import ipaddress
import math
import time

from limits import parse_many
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from corpus_server.web.problems import Problem

LIMITS = {
    "questions": "30/minute;500/day",
    "conversations": "60/minute;1000/day",
    "tool calls": "300/minute",
    "searches": "600/minute",
    "messages": "30/hour",
}


class RateLimits:
    def __init__(self, *, enabled: bool) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._limits = {kind: parse_many(text) if enabled else [] for kind, text in LIMITS.items()}

    def spend(self, kind: str, address: str, cost: int = 1) -> None:
        key = _network(address)
        for limit in self._limits[kind]:
            if not self._limiter.hit(limit, kind, key, cost=cost):
                wait = max(math.ceil(self._limiter.get_window_stats(limit, kind, key).reset_time - time.time()), 1)
                when = f"{wait} seconds" if wait < 120 else f"{math.ceil(wait / 60)} minutes"
                allowed = f"{limit.amount} each {limit.GRANULARITY.name}"
                detail = f"That's a lot of {kind}: the limit is {allowed}. Try again in {when}."
                raise Problem(429, detail, code="rate_limit", retry_after=wait)


def _network(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
