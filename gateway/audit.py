"""Who changed keys, models, jobs and data sets, and when."""

import time
from typing import Any

from sqlalchemy import Connection, Engine, insert, select

from gateway.records import AUDIT
from gateway.schemas import AuditEntry

COMMAND_LINE, START_UP = "command-line", "start-up"  # The actors that are not keys.


def record(connection: Connection, actor: str, action: str, **detail: Any) -> None:
    """Takes the change's own transaction, so that neither is stored without the other."""
    entry = {"time": time.time(), "actor": actor, "action": action, "detail": detail}
    connection.execute(insert(AUDIT).values(entry))


def read(engine: Engine, limit: int, before: int | None = None) -> list[AuditEntry]:
    query = select(AUDIT).order_by(AUDIT.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(AUDIT.c.id < before)
    with engine.connect() as connection:
        return [AuditEntry(**row) for row in connection.execute(query).mappings()]
