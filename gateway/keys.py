"""API keys in the database. Only their hashes are stored."""

import contextlib
import logging
import secrets
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, insert, select, true, update
from sqlalchemy.exc import IntegrityError

from core.errors import Problem
from core.settings import Settings
from core.web.access import generate_key, hash_key
from gateway import audit
from gateway.records import KEYS, open_records
from gateway.schemas import ADMIN, SCOPES, Key, KeyRequest, NewKeyReply

FIRST_KEY_ID = "first"
SHORTEST_SAFE_KEY = 20
_FIRST_KEY = KeyRequest(name="First admin key", scopes=[ADMIN], rate_limit_per_minute=None)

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
            # Locked, or two admins who revoke each other at once would both succeed.
            connection.execute(select(KEYS.c.id).order_by(KEYS.c.id).with_for_update())
            is_changed = _revoke(connection, key_id, actor)
            if is_changed and actor != audit.COMMAND_LINE and not _has_admin(connection):
                detail = "This is the last admin key. Create another before you revoke it."
                raise Problem(409, "last_admin_key", detail)
            for key in _read(connection, KEYS.c.id == key_id).values():
                return key
        raise Problem(404, "key_not_found", "No key has this id.")

    def ensure_first(self, settings: Settings) -> str | None:
        """Store QUARTET_API_KEY, or else generate a first admin key. Returns a generated key."""
        generated = None
        # An IntegrityError means that another replica has just stored one.
        with contextlib.suppress(IntegrityError):
            if chosen := settings.api_key and settings.api_key.get_secret_value().strip():
                self._store_chosen(chosen)
            elif settings.generate_key:
                generated = self._generate_first()
        with self._engine.connect() as connection:
            if not _has_admin(connection):
                log.warning("No admin key works. `quartet keys create --scope admin` makes one.")
        return generated

    def _store_chosen(self, secret: str) -> None:
        if len(secret) < SHORTEST_SAFE_KEY:
            log.warning("QUARTET_API_KEY is short enough to guess. Unset it or choose a long one.")
        digest = hash_key(secret.encode())
        with self._engine.begin() as connection:
            # Clients read this variable too, so it may hold a lesser or revoked key: that stays so.
            if known := _read(connection, KEYS.c.sha256 == digest).get(digest):
                if known.revoked_at is not None:
                    log.warning("QUARTET_API_KEY was revoked or replaced, and stays refused.")
                return
            # The old hash is kept under another id, so that its key can never return.
            former_id = FIRST_KEY_ID + secrets.token_hex(4)
            old = update(KEYS).where(KEYS.c.id == FIRST_KEY_ID, KEYS.c.sha256 != digest)
            connection.execute(old.values(id=former_id, name="Replaced first admin key"))
            _revoke(connection, former_id, audit.START_UP)
            _add(connection, FIRST_KEY_ID, secret, _FIRST_KEY, audit.START_UP)

    def _generate_first(self) -> str | None:
        with self._engine.begin() as connection:
            if _read(connection, KEYS.c.id == FIRST_KEY_ID):
                return None
            _add(connection, FIRST_KEY_ID, secret := generate_key(), _FIRST_KEY, audit.START_UP)
        return secret


def ensure_first_key() -> str | None:
    """The first admin key, if this call generated it. It cannot be shown again."""
    settings = Settings()
    engine = open_records(settings)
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


def _revoke(connection: Connection, key_id: str, actor: str) -> bool:
    change = update(KEYS).where(KEYS.c.id == key_id, KEYS.c.revoked_at.is_(None))
    if is_changed := connection.execute(change.values(revoked_at=time.time())).rowcount > 0:
        audit.record(connection, actor, "key_revoked", key_id=key_id)
    return is_changed


def _has_admin(connection: Connection) -> bool:
    return any(key.is_working_admin for key in _read(connection, true()).values())


def _read(connection: Connection, condition: ColumnElement[bool]) -> dict[str, Key]:
    rows = connection.execute(select(KEYS).where(condition).order_by(KEYS.c.created_at))
    return {row["sha256"]: Key(**row) for row in rows.mappings()}
