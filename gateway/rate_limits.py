"""Rate limits: so many requests in the minute that starts with the first of them."""

import asyncio
import logging
import math
import time
from dataclasses import dataclass, field

from core.errors import Problem

WINDOW_SECONDS = 60
# A replica takes this share of a key's limit from Redis at a time, so most requests need no call.
LEASE_SHARE = 0.01
REDIS_SECONDS = 1
REDIS_RETRY_SECONDS = 5
BAD_KEYS_PER_WINDOW = 30
MOST_ADDRESSES = 10_000

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Window:
    ends_at: float = field(default_factory=lambda: time.monotonic() + WINDOW_SECONDS)
    used: int = 0
    granted: int = 0
    is_exhausted: bool = False
    leasing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def refusal(self, code: str, detail: str) -> Problem:
        wait = max(1, math.ceil(self.ends_at - time.monotonic()))
        return Problem(429, code, detail, retry_after=wait)


def _current(windows: dict[str, _Window], name: str) -> _Window:
    window = windows.get(name)
    if window is None or window.ends_at <= time.monotonic():
        window = windows[name] = _Window()
    return window


class SharedCounter:
    """The count of every replica's leases, in Redis."""

    def __init__(self, url: str) -> None:
        from redis.asyncio import Redis  # Slow to import, and unused on a single machine.

        self._redis = Redis.from_url(url)
        self._retry_at = 0.0

    async def add(self, name: str, amount: int) -> tuple[int, float] | None:
        """The new total and the seconds left in its window, or None while Redis is down."""
        from redis import RedisError

        if time.monotonic() < self._retry_at:
            return None
        name = f"quartet:rate:{name}"
        steps = self._redis.pipeline()
        steps.set(name, 0, ex=WINDOW_SECONDS, nx=True)
        steps.incrby(name, amount)
        steps.pttl(name)
        try:
            async with asyncio.timeout(REDIS_SECONDS):
                _, total, milliseconds = await steps.execute()
        except (RedisError, OSError):
            log.warning("Redis does not answer, so each gateway applies rate limits by itself")
            self._retry_at = time.monotonic() + REDIS_RETRY_SECONDS
            return None
        return total, milliseconds / 1000

    async def close(self) -> None:
        await self._redis.aclose()


class RateLimiter:
    def __init__(self, shared: SharedCounter | None) -> None:
        self._shared = shared
        self._windows: dict[str, _Window] = {}

    async def spend(self, key_id: str, limit: int) -> None:
        window = _current(self._windows, key_id)
        while window.used >= window.granted:
            if window.is_exhausted:
                raise window.refusal("rate_limited", f"This key allows {limit} requests a minute.")
            async with window.leasing:
                if window.used >= window.granted and not window.is_exhausted:
                    await self._lease(key_id, limit, window)
        window.used += 1

    async def _lease(self, key_id: str, limit: int, window: _Window) -> None:
        wanted = math.ceil(limit * LEASE_SHARE)
        taken = window.granted
        if self._shared and (shared := await self._shared.add(key_id, wanted)):
            total, seconds_left = shared
            taken = max(taken, total - wanted)  # A restarted Redis has forgotten our leases.
            window.ends_at = min(window.ends_at, time.monotonic() + seconds_left)
        window.granted += max(0, min(wanted, limit - taken))
        window.is_exhausted = taken + wanted >= limit


class BadKeyThrottle:
    """Counts unknown keys by address. Valid keys pass regardless: many callers share an address."""

    def __init__(self) -> None:
        self._windows: dict[str, _Window] = {}

    def check(self, address: str) -> None:
        window = _current(self._windows, address)
        if len(self._windows) > MOST_ADDRESSES:
            del self._windows[next(iter(self._windows))]
        if window.used >= BAD_KEYS_PER_WINDOW:
            raise window.refusal("too_many_bad_keys", "This address has sent too many bad keys.")

    def count(self, address: str) -> None:
        _current(self._windows, address).used += 1
