"""Routes for keys and the audit log."""

import asyncio
from typing import Annotated

from fastapi import Depends, FastAPI, Path, Query, Request
from sqlalchemy import Engine

from core.web.routes import limited
from gateway import audit
from gateway.guard import require_scope
from gateway.keyring import Keyring
from gateway.keys import KeyStore
from gateway.schemas import ADMIN, AuditReply, KeyReply, KeyRequest, KeysReply, NewKeyReply


async def _admin_key_id(request: Request) -> str:
    require_scope(request.scope["key"], ADMIN)
    return str(request.scope["key_id"])


Admin = Annotated[str, Depends(_admin_key_id)]


def add_admin_routes(app: FastAPI, engine: Engine, keyring: Keyring) -> None:
    keys = KeyStore(engine)

    @app.get("/v1/keys/me", tags=["Keys"], summary="Describe the key that you sent")
    async def own_key(request: Request) -> KeyReply:
        return KeyReply(**request.scope["key"].model_dump())

    @app.post("/v1/keys", tags=["Keys"], summary="Create a key", status_code=201)
    @limited(size=16 * 1024)
    async def create_key(body: KeyRequest, admin: Admin) -> NewKeyReply:
        created = await asyncio.to_thread(keys.create, body, admin)
        await keyring.reload()
        return created

    @app.get("/v1/keys", tags=["Keys"], summary="List the keys")
    def list_keys(_: Admin) -> KeysReply:
        return KeysReply(keys=list(keys.by_hash().values()))

    @app.delete("/v1/keys/{key_id}", tags=["Keys"], summary="Revoke a key")
    async def revoke_key(
        key_id: Annotated[str, Path(pattern=r"^[0-9a-z]{1,32}$")], admin: Admin
    ) -> KeyReply:
        key = await asyncio.to_thread(keys.revoke, key_id, admin)
        await keyring.reload()
        return KeyReply(**key.model_dump())

    @app.get("/v1/audit", tags=["Keys"], summary="Read the audit log")
    def read_audit_log(
        _: Admin,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        before: Annotated[int | None, Query(ge=1, lt=2**31, description="An entry's id.")] = None,
    ) -> AuditReply:
        return AuditReply(entries=audit.read(engine, limit, before))
