"""Servers on loopback that end with their block."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click
import httpx

START_SECONDS = 500


def free_port() -> int:
    """A closed connection lingers on it, so for a minute the kernel offers it to nobody else."""
    with (
        socket.create_server(("127.0.0.1", 0)) as probe,
        socket.create_connection(probe.getsockname()),
    ):
        probe.accept()[0].close()
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def process_group(
    command: Sequence[object],
    env: Mapping[str, str] | None = None,
    *,
    grace_seconds: float,
    **options: Any,
) -> Iterator[subprocess.Popen[bytes]]:
    """A process in its own group, all of which ends with the block."""
    process = subprocess.Popen(
        list(map(str, command)), env=os.environ | dict(env or {}), process_group=0, **options
    )
    try:
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(grace_seconds)
        with contextlib.suppress(ProcessLookupError, PermissionError):  # The second on macOS.
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def running(
    command: Sequence[object], env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """A process and its children. Their output is shown only if the block fails."""
    # Otherwise SIGTERM would end this process at once, and leave the server running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        tempfile.TemporaryFile() as output,
        process_group(command, env, grace_seconds=10, stdout=output, stderr=output) as process,
    ):
        try:
            yield process
        except Exception:
            output.seek(0)
            click.echo(output.read()[-4000:], err=True)
            raise


def wait_until_answering(process: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                if client.get(url).is_success:
                    return
            time.sleep(0.05)
    raise click.ClickException(f"{url} never answered.")
