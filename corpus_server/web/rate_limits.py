"""How much each caller may ask of the site, in a time and at once. Addresses are held in memory only."""

import ipaddress
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from limits import RateLimitItem, RateLimitItemPerMinute, parse_many
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from corpus_server.access.shares import Caller, Lanes
from corpus_server.web.problems import Problem

# Each pair is the limit for one visitor, then for a whole IP address or invite, which may be an office. Set by hand.
LIMITS = {
    "questions": ("30/minute;500/day", "200/minute;2000/day"),
    "conversations": ("60/minute;1000/day", "200/minute;3000/day"),
    "tool calls": ("300/minute", "300/minute"),
    "MCP requests": ("300/minute", "300/minute"),
    "searches": ("600/minute", "1200/minute"),
    "messages": ("30/hour", "60/hour"),
}
SECONDS_A_TOOL_CALL = 0.1  # a slower one counts as several
MAX_WAITING = 200  # pages, or tool calls, that one IP address or invite may have running or queued


class RateLimits:
    def __init__(self) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._limits = {kind: tuple(map(parse_many, texts)) for kind, texts in LIMITS.items()}
        self._tools = Lanes(1)
        self._pages = Lanes(1)

    def spend(self, kind: str, caller: Caller, cost: int = 1) -> None:
        """Count a request against a limit, and refuse it if that is passed."""
        for limit, keys in self._applying(kind, caller):
            if not self._limiter.hit(limit, *keys, cost=cost):
                wait = max(math.ceil(self._limiter.get_window_stats(limit, *keys).reset_time - time.time()), 1)
                when = f"{wait} seconds" if wait < 120 else f"{math.ceil(wait / 60)} minutes"
                allowed = f"{limit.amount} each {limit.GRANULARITY.name}"
                detail = f"That's a lot of {kind}: the limit is {allowed}. Try again in {when}."
                raise Problem(429, detail, code="rate_limit", retry_after=wait)

    def once_a_minute(self, kind: str) -> bool:
        """Return True at most once a minute for each `kind`, whoever asks."""
        return self._limiter.hit(RateLimitItemPerMinute(1), kind)

    def page(self, caller: Caller) -> AbstractAsyncContextManager[None]:
        """Admit one page, once the earlier pages of the same IP address or invite are made."""
        return _in_lane(self._pages, caller)

    @asynccontextmanager
    async def tool_call(self, caller: Caller) -> AsyncIterator[None]:
        """Admit one tool call. A slow one is charged as several."""
        async with _in_lane(self._tools, caller):
            self.spend("tool calls", caller)
            started = time.monotonic()
            try:
                yield
            finally:
                extra_calls = int((time.monotonic() - started) / SECONDS_A_TOOL_CALL)
                if extra_calls:
                    for limit, keys in self._applying("tool calls", caller):
                        self._limiter.hit(limit, *keys, cost=extra_calls)

    def _applying(self, kind: str, caller: Caller) -> Iterator[tuple[RateLimitItem, tuple[str, ...]]]:
        """Yield each limit that applies to a caller, with the keys of its counter.

        The visitor's own limits come first, so that a visitor who has passed one uses up nothing of the limits that
        they share with others at their IP address or under their invite.
        """
        if not caller.party:  # the owner, or rate limits are off
            return
        of_visitor, of_party = self._limits[kind]
        if caller.visitor:
            yield from ((limit, (kind, caller.party, caller.visitor)) for limit in of_visitor)
        yield from ((limit, (kind, caller.party)) for limit in of_party)


def _in_lane(lanes: Lanes, caller: Caller) -> AbstractAsyncContextManager[None]:
    if lanes.present[caller.party] >= MAX_WAITING:
        detail = f"That's a lot at once: the limit is {MAX_WAITING} requests. Try again in a moment."
        raise Problem(429, detail, code="rate_limit", retry_after=5)
    return lanes.of(caller.party)


def network(address: str) -> str:
    """Return what an address is counted as. One IPv6 customer has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
