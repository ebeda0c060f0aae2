"""Lets a request to `/v1` or `/metrics` in only with a valid key that is within its limit."""

from starlette.types import ASGIApp, Receive, Scope, Send

from core.errors import Problem
from core.web.access import presented_key, unauthorized
from gateway.keyring import Keyring
from gateway.rate_limits import BadKeyThrottle, RateLimiter
from gateway.schemas import ADMIN, Key

_GUARDED = ("/v1", "/metrics")


class Guard:
    """Leaves the caller's key in `scope["key"]`."""

    def __init__(self, app: ASGIApp, keyring: Keyring, limiter: RateLimiter) -> None:
        self.app = app
        self._keyring = keyring
        self._limiter = limiter
        self._throttle = BadKeyThrottle()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(_GUARDED):
            presented = presented_key(scope["header_map"])
            if not presented:
                raise unauthorized()
            key = await self._keyring.find(presented) or await self._find_new(presented, scope)
            scope["key"], scope["key_id"] = key, key.id
            if key.revoked_at is not None:
                raise Problem(401, "key_revoked", "This key has been revoked.")
            if key.has_expired:
                raise Problem(401, "key_expired", "This key has expired.")
            if key.rate_limit_per_minute is not None:
                await self._limiter.spend(key.id, key.rate_limit_per_minute)
        await self.app(scope, receive, send)

    async def _find_new(self, presented: bytes, scope: Scope) -> Key:
        """A key created a moment ago, by the command or on another replica, works at once."""
        address = scope["client"][0] if scope.get("client") else ""
        self._throttle.check(address)
        await self._keyring.reload()
        if key := await self._keyring.find(presented):
            return key
        self._throttle.count(address)
        raise unauthorized()


def require_scope(key: Key, needed: str) -> None:
    if needed not in key.scopes and ADMIN not in key.scopes:
        raise Problem(403, "missing_scope", f"This route needs a key with the `{needed}` scope.")
