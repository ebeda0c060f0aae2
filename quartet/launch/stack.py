"""Runs the gateway, the services and the trainer as separate processes, and keeps them running."""

import asyncio
import contextlib
import fcntl
import json
import secrets
import signal
import socket
import time
from collections.abc import Mapping

import click

from core.catalog import GATEWAY, TRAINER
from core.refusal import Refusal
from core.settings import Settings
from gateway.keys import ensure_first_key
from quartet.launch.child import child_process
from quartet.launch.welcome import welcome

LOOPBACK = "127.0.0.1"
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30.0


async def run_stack(settings: Settings) -> None:
    with (settings.make_home() / "up.lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(
                f"`quartet up` is already running on {settings.home}. "
                "Stop it, or give this one another QUARTET_HOME."
            ) from None
        await _run(settings)


async def _run(settings: Settings) -> None:
    ports = _choose_ports(settings)
    new_key = ensure_first_key()
    if new_key:
        click.echo(f"API key (shown only once): {new_key}")

    stop = asyncio.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stop.set)

    upstreams = {name: [f"http://{LOOPBACK}:{port}"] for name, port in ports.items()}
    environment = {
        "QUARTET_INTERNAL_SECRET": settings.read_internal_secret() or secrets.token_urlsafe(32),
        "QUARTET_UPSTREAMS": json.dumps(upstreams),
    }

    def keep_running(name: str, host: str, port: int) -> asyncio.Task[None]:
        log_file = {"QUARTET_LOG_FILE": str(settings.home / "logs" / f"{name}.log")}
        return group.create_task(_keep_running(name, host, port, environment | log_file))

    async with asyncio.TaskGroup() as group:
        gateway = keep_running(GATEWAY.name, settings.host, settings.port)
        others = [
            group.create_task(_prepare_models()),
            group.create_task(welcome(settings, new_key)),
            *(keep_running(name, LOOPBACK, port) for name, port in ports.items()),
        ]
        await stop.wait()
        # The gateway goes first, so that the requests it is draining still find their services.
        gateway.cancel()
        await asyncio.wait([gateway])
        for task in others:
            task.cancel()


def _choose_ports(settings: Settings) -> dict[str, int]:
    """A free port for each process behind the gateway, having checked the gateway's own."""
    with contextlib.ExitStack() as held:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            held.enter_context(socket.create_server((settings.host, settings.port), family=family))
        except OSError as error:
            raise Refusal(
                f"Cannot listen on port {settings.port}: {error.strerror}. "
                "Choose another with QUARTET_PORT."
            ) from error
        return {
            name: held.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1]
            for name in (*settings.services, TRAINER.name)
        }


async def _prepare_models() -> None:
    async with child_process(["prepare"], {}) as process:
        if await process.wait():
            click.echo("Some models are not prepared. `quartet prepare` tries again.", err=True)


async def _keep_running(name: str, host: str, port: int, environment: Mapping[str, str]) -> None:
    pause = FIRST_PAUSE_SECONDS
    while True:
        started_at = time.monotonic()
        arguments = ["serve", name, "--host", host, "--port", str(port)]
        async with child_process(arguments, environment) as process:
            status = await process.wait()
        if time.monotonic() - started_at > LONGEST_PAUSE_SECONDS:
            pause = FIRST_PAUSE_SECONDS
        click.echo(f"{name} exited with status {status}; restarting in {pause:g} s.", err=True)
        await asyncio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
