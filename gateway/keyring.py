"""Checks a presented key against a recent copy of the key table."""

import asyncio
import hmac
import logging

from sqlalchemy.exc import SQLAlchemyError

from core.database import DatabaseFault
from core.errors import Problem
from core.web.access import hash_key
from gateway.keys import KeyStore
from gateway.schemas import Key
from gateway.snapshot import Snapshot

RENEW_SECONDS = 1.5
# No request is admitted on an older copy, which bounds how long a revoked key still works.
TRUST_SECONDS = 3
DATABASE_SECONDS = 10
_INDEX_LENGTH = 32

log = logging.getLogger(__name__)


class Keyring:
    def __init__(self, store: KeyStore) -> None:
        self._store = store
        self._copy = Snapshot(self._load)

    async def find(self, presented: bytes) -> Key | None:
        self._copy.renew_in_background(RENEW_SECONDS)
        keys = await self._copy.get(TRUST_SECONDS)
        digest = hash_key(presented)
        stored, key = keys.get(digest[:_INDEX_LENGTH], ("", None))
        return key if hmac.compare_digest(stored, digest) else None

    async def reload(self) -> None:
        await self._copy.get(0)

    async def _load(self) -> dict[str, tuple[str, Key]]:
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                keys = await asyncio.to_thread(self._store.by_hash)
        except DatabaseFault:
            raise
        except (SQLAlchemyError, TimeoutError):
            log.exception("The key table cannot be read")
            raise Problem(
                503, "keys_unavailable", "Keys cannot be checked just now.", retry_after=2
            ) from None
        return {digest[:_INDEX_LENGTH]: (digest, key) for digest, key in keys.items()}
