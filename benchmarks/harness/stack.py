"""Quartet as `quartet up` runs it, with authentication, rate limits, logs and metrics on."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import httpx
import psutil

from benchmarks.harness.options import CHECKOUT
from benchmarks.harness.processes import free_port, running, wait_until_answering
from core.web.access import generate_key

QUARTET = (sys.executable, "-P", "-m", "quartet")
# Kept between runs, so that models are exported once. Delete it after changing a starter's code.
STORE = CHECKOUT / ".cache" / "benchmark-store"
UNREACHABLE_LIMIT = 1_000_000_000


@dataclass(frozen=True)
class Stack:
    url: str
    headers: dict[str, str]
    client: httpx.Client
    start_seconds: float
    supervisor: psutil.Process
    env: dict[str, str]  # What a command needs to reach this stack and its store.

    def processes(self) -> dict[str, psutil.Process]:
        """Each deployable's process, by name."""
        lines = {child: child.cmdline() for child in self.supervisor.children()}
        return {
            line[line.index("serve") + 1]: one for one, line in lines.items() if "serve" in line
        }


@contextlib.contextmanager
def running_stack(*services: str, env: Mapping[str, str] | None = None) -> Iterator[Stack]:
    """Prepare and start `services`, or all. Its key has a rate limit, though out of reach."""
    with tempfile.TemporaryDirectory() as home:
        admin_key, port = generate_key(), free_port()
        settings = {
            "QUARTET_HOME": home,
            "QUARTET_STORE_URL": os.environ.get("QUARTET_STORE_URL", str(STORE)),
            "QUARTET_HOST": "127.0.0.1",
            "QUARTET_PORT": str(port),
            "QUARTET_API_KEY": admin_key,
            "QUARTET_SERVICES": ",".join(services),
            **(env or {}),
        }
        prepare = [*QUARTET, "prepare"]
        subprocess.run(prepare, env=os.environ | settings, stdout=sys.stderr, check=True)
        url = f"http://127.0.0.1:{port}"
        started_at = time.perf_counter()
        with (
            running([*QUARTET, "up"], settings) as process,
            httpx.Client(base_url=url, timeout=900, trust_env=False) as client,
        ):
            wait_until_answering(process, f"{url}/readyz")
            start_seconds = time.perf_counter() - started_at
            headers = {"Authorization": f"Bearer {_limited_key(client, admin_key)}"}
            client.headers.update(headers)
            supervisor = psutil.Process(process.pid)
            yield Stack(url, headers, client, start_seconds, supervisor, os.environ | settings)


def _limited_key(client: httpx.Client, admin_key: str) -> str:
    request = {"name": "benchmark", "scopes": ["admin"], "rate_limit_per_minute": UNREACHABLE_LIMIT}
    created = client.post("/v1/keys", json=request, headers={"X-API-Key": admin_key})
    return str(created.raise_for_status().json()["key"])
