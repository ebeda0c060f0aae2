import json
import re
from pathlib import Path

import httpx
import psutil
import pytest

from benchmarks.harness import Call
from benchmarks.harness.samples import samples
from core.settings import MIB
from gateway.schemas import SCOPES
from tests.gateway.servers import new_key
from tests.support import KEY
from tests.support.processes import wait_for

pytestmark = pytest.mark.hub

MARKER = "zqmarker7731"


def test_every_route_refuses_a_missing_revoked_or_wrongly_scoped_key(stack):
    key_id, revoked = new_key(stack.client, scopes=["admin"])
    stack.client.delete(f"/v1/keys/{key_id}")
    all_but = {
        scope: new_key(stack.client, scopes=list(set(SCOPES) - {scope, "admin"}))[1]
        for scope in SCOPES
    }
    routes = [("get", "/metrics"), ("get", "/metrics/phq9")] + [
        (method, re.sub(r"\{\w+\}", "a", path))
        for path, operations in stack.document["paths"].items()
        for method in operations
        if not path.startswith(("/healthz", "/readyz"))
    ]
    assert len(routes) > 30
    with httpx.Client(base_url=stack.url, timeout=60) as stranger:
        for method, path in routes:
            area = path.removeprefix("/v1").split("/")[1]
            needed = {"models": "training", "keys": "admin", "audit": "admin"}.get(area, area)
            statuses = [
                stranger.request(method, path, headers=headers).status_code
                for headers in ({}, revoked, all_but[needed])
            ]
            assert statuses == [401, 401, 200 if path == "/v1/keys/me" else 403], path


def marked(value):
    """Copies of a JSON value, each with the marker in one place."""
    yield MARKER
    if isinstance(value, str):
        yield f"{MARKER} {value}"
    elif isinstance(value, list) and value:
        yield from ([first, *value[1:]] for first in marked(value[0]))
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from (value | {name: one} for one in marked(inner))


def marked_calls(call):
    yield call._replace(path=f"{call.path}/{MARKER}?items={MARKER}")
    yield call._replace(body=MARKER.encode())
    if call.content_type == "application/json":
        yield from (Call.json(call.path, body) for body in marked(json.loads(call.body)))
        yield Call.json(call.path, json.loads(call.body) | {"text": MARKER})
        return
    content = call.body.split(b"\r\n")[-3]
    header, first, *rows = content.splitlines()
    rest, marker = rows[:40], MARKER.encode()
    for lines in (
        [header, first.replace(b" ", b" %b " % marker, 2), *rest],
        [header, first + marker, *rest],
        [header, b",".join([marker] * (header.count(b",") + 1)), *rest],
        [header, first + b',"' + marker, *rest],
        [header, first + marker, *rest, *[b" " * 1000] * (2 * MIB // 1000)],  # Spooled to disk.
    ):
        body = call.body.replace(content, b"\n".join(lines))
        yield call._replace(body=body.replace(b'filename="', b'filename="' + marker))


def errors_in(response):
    if not response.is_success:
        return [response.text]
    return [str(json.loads(line).get("error")) for line in response.text.splitlines()]


def test_input_shows_up_in_no_error_log_metric_or_file(stack):
    for sample in samples(stack.document):
        if not (sample.is_large or sample.generates):
            for call in marked_calls(sample.call):
                response = call.send(stack.client)
                assert response.status_code < 500, (call.path, response.text)
                assert not [text for text in errors_in(response) if MARKER in text], call.path
    generated = {"text": f"The {MARKER} bridge opens on Monday. " * 3, "method": "abstractive"}
    wait_for(lambda: stack.client.post("/v1/summarizer/summarize", json=generated).is_success)

    last = stack.client.get("/v1/keys/me").headers["x-request-id"]
    wait_for(lambda: last in (stack.folder / "home" / "logs" / "gateway.log").read_text())
    assert MARKER not in stack.client.get("/metrics").text + stack.client.get("/v1/audit").text
    # A model's files are links to the prepared store's, so they are unchanged, and very large.
    for path in stack.folder.rglob("*"):
        if path.is_file() and path.stat().st_nlink == 1:
            content = path.read_bytes()
            assert MARKER not in path.name and MARKER.encode() not in content, path
            assert KEY.encode() not in content, path

    def spooled_uploads():
        family = psutil.Process(stack.pid).children(recursive=True)
        links = [link for one in family for link in Path(f"/proc/{one.pid}/fd").glob("*")]
        return [link for link in links if str(link.resolve()).startswith(str(stack.folder / "tmp"))]

    wait_for(lambda: not spooled_uploads(), what="unlinked temporary files to close")
