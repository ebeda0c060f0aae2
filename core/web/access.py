"""Who may call a service: the gateway or, when the service runs alone, the holder of its key."""

import functools
import hashlib
import hmac
import secrets
from collections.abc import Mapping

from starlette.types import ASGIApp, Receive, Scope, Send

from core.caller import Caller, current_caller
from core.errors import Problem
from core.refusal import Refusal
from core.settings import Settings

SECRET_HEADER = b"x-quartet-secret"
KEY_ID_HEADER = b"x-quartet-key-id"
SCOPES_HEADER = b"x-quartet-scopes"

_PROBES = ("/healthz", "/readyz")
_DOCS = ("/", "/docs", "/openapi.json")
_OPERATOR = Caller("standalone", frozenset({"admin"}))


async def caller_of() -> Caller:
    """A dependency: whose key this request came with."""
    return current_caller.get()


def presented_key(headers: Mapping[bytes, bytes]) -> bytes | None:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key")


def hash_key(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


def generate_key() -> str:
    return f"qk_{secrets.token_urlsafe(32)}"


def unauthorized() -> Problem:
    return Problem(
        401, "unauthorized", "Send a valid key as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
    )


class RequireGateway:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self.app = app
        self._secret = secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in _PROBES:
            headers = scope["header_map"]
            if not hmac.compare_digest(headers.get(SECRET_HEADER, b""), self._secret):
                raise Problem(401, "unauthorized", "This service answers only to its gateway.")
            current_caller.set(
                _caller(headers.get(KEY_ID_HEADER, b""), headers.get(SCOPES_HEADER, b""))
            )
        await self.app(scope, receive, send)


@functools.lru_cache(maxsize=1024)
def _caller(key_id: bytes, scopes: bytes) -> Caller:
    return Caller(key_id.decode(), frozenset(scopes.decode().split(",")))


class RequireOwnKey:
    def __init__(self, app: ASGIApp, key_hash: str) -> None:
        self.app = app
        self._key_hash = key_hash

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not _is_open(scope["path"]):
            key = presented_key(scope["header_map"])
            if key is None or not hmac.compare_digest(hash_key(key), self._key_hash):
                raise unauthorized()
            current_caller.set(_OPERATOR)
        await self.app(scope, receive, send)


def _is_open(path: str) -> bool:
    return path in _PROBES or path in _DOCS or path.startswith("/docs/")


def ensure_own_key(service: str, settings: Settings) -> tuple[str, str | None]:
    """A lone service's key hash, and the key itself if it has only now been generated."""
    # A hash a line. The last is in use, and those before it were replaced.
    stored = settings.make_home() / f"{service}.key.sha256"
    hashes = stored.read_text().split() if stored.exists() else []
    generated = None
    if settings.api_key is not None:
        key = settings.api_key.get_secret_value().strip()
    elif hashes:
        return hashes[-1], None
    elif settings.generate_key:
        key = generated = generate_key()
    else:
        raise Refusal("A service that runs alone in a container needs QUARTET_API_KEY.")
    key_hash = hash_key(key.encode())
    if key_hash in hashes[:-1]:
        raise Refusal("QUARTET_API_KEY was replaced, and stays refused. Choose a new one.")
    if key_hash not in hashes:
        with stored.open("a") as file:
            file.write(f"\n{key_hash}")
    return key_hash, generated
