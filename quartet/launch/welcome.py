"""What `quartet up` prints once the stack answers."""

import asyncio
import contextlib
import json
import shlex
from typing import Any

import click
import httpx

from core.settings import Settings

POLL_SECONDS = 0.5


async def welcome(settings: Settings, new_key: str | None) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = str(httpx.URL(scheme="http", host=host, port=settings.port))
    async with httpx.AsyncClient(base_url=url, trust_env=False) as client:
        await _fetch_when_ready(client, "/healthz")
        click.echo(
            f"\nConsole: {url}/\nDocs:    {url}/docs\nLogs:    {settings.home / 'logs'}\n"
            "Ctrl-C stops everything.\n"
        )
        service = settings.services[0]
        await _fetch_when_ready(client, f"/readyz/{service}")
        call = None
        while call is None:
            await asyncio.sleep(POLL_SECONDS)
            call = example_call(await _fetch_when_ready(client, "/openapi.json"), service)
    path, body = call
    key = new_key or "$QUARTET_API_KEY"
    click.echo(
        f"\nTry it{'' if new_key else ', with your key in QUARTET_API_KEY'}:\n"
        f'curl {url}{path} -H "Authorization: Bearer {key}" -H "Content-Type: application/json" '
        f"-d {shlex.quote(json.dumps(body, separators=(',', ':')))}\n"
    )


def example_call(document: dict[str, Any], service: str) -> tuple[str, Any] | None:
    """The path and example body of a service's first JSON route in an OpenAPI document."""
    for path, operations in document["paths"].items():
        content = operations.get("post", {}).get("requestBody", {}).get("content", {})
        if path.startswith(f"/v1/{service}/") and "application/json" in content:
            name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
            return path, document["components"]["schemas"][name]["examples"][0]
    return None


async def _fetch_when_ready(client: httpx.AsyncClient, path: str) -> Any:
    while True:
        with contextlib.suppress(httpx.HTTPError):
            return (await client.get(path)).raise_for_status().json()
        await asyncio.sleep(POLL_SECONDS)
