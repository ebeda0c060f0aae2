"""API keys in the database. Only their hashes are stored."""

import contextlib
import logging
import secrets
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, delete, insert, select, true, update
from sqlalchemy.exc import IntegrityError

from core.errors import Problem
from core.settings import Settings
from core.web.access import generate_key, hash_key
from gateway import audit
from gateway.schemas import ADMIN, SCOPES, Key, KeyRequest, NewKeyReply
from gateway.tables import KEYS, open_tables

FIRST_KEY_ID = "first"
SHORTEST_SAFE_KEY = 20

log = logging.getLogger(__name__)


class KeyStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def create(self, request: KeyRequest, actor: str) -> NewKeyReply:
        secret = generate_key()
        with self._engine.begin() as connection:
            key = _add(connection, secrets.token_hex(6), secret, request, actor)
        return NewKeyReply(**key.model_dump(), key=secret)

    def by_hash(self) -> dict[str, Key]:
        """Every key, oldest first, revoked ones too."""
        with self._engine.connect() as connection:
            return _read(connection, true())

    def revoke(self, key_id: str, actor: str) -> Key:
        with self._engine.begin() as connection:
            change = update(KEYS).where(KEYS.c.id == key_id, KEYS.c.revoked_at.is_(None))
            if connection.execute(change.values(revoked_at=time.time())).rowcount:
                audit.record(connection, actor, "key_revoked", key_id=key_id)
            for key in _read(connection, KEYS.c.id == key_id).values():
                return key
        raise Problem(404, "key_not_found", "No key has this id.")

    def ensure_first(self, settings: Settings) -> str | None:
        """Store QUARTET_API_KEY, or else generate a first admin key. Returns a generated key."""
        chosen = settings.api_key.get_secret_value().strip() if settings.api_key else None
        if chosen and len(chosen) < SHORTEST_SAFE_KEY:
            log.warning("QUARTET_API_KEY is short enough to guess. Unset it or choose a long one.")
        secret = chosen or generate_key()
        # Clients read QUARTET_API_KEY too, so it may hold a lesser or revoked key: that stays so.
        existing = (
            KEYS.c.sha256 == hash_key(chosen.encode()) if chosen else KEYS.c.id == FIRST_KEY_ID
        )
        request = KeyRequest(name="First admin key", scopes=[ADMIN], rate_limit_per_minute=None)
        # An IntegrityError means that another replica has just stored one.
        with contextlib.suppress(IntegrityError):
            with self._engine.begin() as connection:
                if _read(connection, existing):
                    return None
                if chosen:
                    connection.execute(delete(KEYS).where(KEYS.c.id == FIRST_KEY_ID))
                _add(connection, FIRST_KEY_ID, secret, request, "start-up")
            return None if chosen else secret
        return None


def ensure_first_key() -> str | None:
    """The first admin key, if this call generated it. It cannot be shown again."""
    settings = Settings()
    engine = open_tables(settings)
    try:
        return KeyStore(engine).ensure_first(settings)
    finally:
        engine.dispose()


def _add(connection: Connection, key_id: str, secret: str, request: KeyRequest, actor: str) -> Key:
    row: dict[str, Any] = {
        "id": key_id,
        "name": request.name,
        "scopes": [scope for scope in SCOPES if scope in request.scopes],
        "rate_limit_per_minute": request.rate_limit_per_minute,
        "created_at": time.time(),
        "expires_at": request.expires_at.timestamp() if request.expires_at else None,
        "revoked_at": None,
    }
    connection.execute(insert(KEYS).values(**row, sha256=hash_key(secret.encode())))
    audit.record(connection, actor, "key_created", key_id=key_id, scopes=row["scopes"])
    return Key(**row)


def _read(connection: Connection, condition: ColumnElement[bool]) -> dict[str, Key]:
    rows = connection.execute(select(KEYS).where(condition).order_by(KEYS.c.created_at))
    return {row["sha256"]: Key(**row) for row in rows.mappings()}
