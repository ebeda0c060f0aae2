"""Puts what a command changes in the gateway's audit log."""

import contextlib
import importlib.util
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def audit_log() -> Iterator[Callable[..., None]]:
    """Yields `record(action, **detail)`. Enter it first, so that a broken log stops the change."""
    if importlib.util.find_spec("sqlalchemy") is None:  # A lone service's machine has no log.
        yield lambda *_, **__: None
        return

    from core.settings import Settings
    from gateway import audit
    from gateway.records import open_records

    engine = open_records(Settings())

    def record(action: str, **detail: Any) -> None:
        with engine.begin() as connection:
            audit.record(connection, audit.COMMAND_LINE, action, **detail)

    try:
        yield record
    finally:
        engine.dispose()
