"""Closed-loop load from wrk."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click
import httpx

SCRIPT = Path(__file__).with_name("load.lua")


class Call(NamedTuple):
    path: str
    body: bytes = b""
    content_type: str = "application/json"
    method: str = "POST"

    @classmethod
    def json(cls, path: str, body: Any) -> "Call":
        return cls(path, json.dumps(body).encode())

    @classmethod
    def upload(cls, path: str, name: str, content: bytes, **fields: str) -> "Call":
        request = httpx.Request("POST", path, data=fields, files={"file": (name, content)})
        return cls(path, request.read(), request.headers["content-type"])

    def send(self, client: httpx.Client) -> httpx.Response:
        headers = {"Content-Type": self.content_type}
        return client.request(self.method, self.path, content=self.body, headers=headers)


class Load(NamedTuple):
    """`per_second` counts successes only. The latencies, in milliseconds, include `failed`."""

    per_second: float
    p50: float
    p99: float
    answered: int
    failed: int


def apply_load(
    url: str,
    call: Call,
    *,
    connections: int,
    seconds: int,
    headers: Mapping[str, str] | None = None,
) -> Load:
    if shutil.which("wrk") is None:
        raise click.ClickException("This benchmark needs wrk: `apt install wrk`.")
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", f"--timeout={seconds + 1}"]
    for name, value in {"Content-Type": call.content_type, **(headers or {})}.items():
        command += ["-H", f"{name}: {value}"]
    with tempfile.NamedTemporaryFile() as body:
        body.write(call.body)
        body.flush()
        command += ["-s", str(SCRIPT), url + call.path, "--", call.method, body.name]
        output = subprocess.check_output(command)
    answered, refused, broken, microseconds, p50, p99 = map(int, output.splitlines()[-1].split())
    succeeded = answered - refused
    return Load(succeeded / microseconds * 1e6, p50 / 1000, p99 / 1000, succeeded, refused + broken)
