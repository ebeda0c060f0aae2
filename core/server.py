"""Runs one deployable in this process."""

import asyncio
import contextlib
import gc
import importlib
import resource
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType

import uvicorn
from fastapi import FastAPI

from core.catalog import DEPLOYABLES
from core.logs import configure_logging
from core.settings import Settings
from core.web.protocol import guarded_protocol

# Longer than the gateway keeps an idle connection, so that it never reuses one as it closes.
KEEP_ALIVE_SECONDS = 75
DRAIN_SECONDS = 25
OPEN_FILES = 10_240
# So many times `body_timeout_seconds`: a reader has work to do between reads, and a sender none.
READER_PATIENCE = 3
# How long a busy thread may keep the interpreter from the event loop. Python's default is 5 ms.
SWITCH_SECONDS = 0.0002


class _Server(uvicorn.Server):
    """Waits for a stop signal. uvicorn polls for one, which is half of an idle stack's CPU."""

    _wake: Callable[[], object] | None = None

    async def main_loop(self) -> None:
        stop = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, stop.set)
        if not await self.on_tick(0):
            await stop.wait()
        self._wake = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self._wake is not None:
            self._wake()


def load_app(name: str, settings: Settings) -> FastAPI:
    configure_logging(name, settings)
    app: FastAPI = importlib.import_module(f"{DEPLOYABLES[name].package}.app").create_app()
    return app


def serve(app: FastAPI, host: str, port: int) -> None:
    # The usual limit of 1,024 would be reached at a few hundred connections.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # What imports created is never garbage; skipping it shortens collection pauses.
    config = uvicorn.Config(
        app,
        host=host,
        port=port,
        http=guarded_protocol(READER_PATIENCE * Settings().body_timeout_seconds),
        ws="none",
        lifespan="on",  # Or a middleware that cannot be built would fail every request instead.
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,  # `Observe` adds it, as uvicorn's needs the polling.
        proxy_headers=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config)
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
    if not server.started:
        raise SystemExit(1)
