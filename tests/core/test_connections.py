"""Clients that leave or stall, against a real server."""

import asyncio
import socket
import threading

import httpx
import pytest
import uvicorn
from fastapi import UploadFile
from fastapi.responses import StreamingResponse

from core.schemas import Reply, Request
from core.service import create_service
from core.web.protocol import guarded_protocol
from tests.support import AUTH, KEY
from tests.support.processes import free_port, wait_for

HEAD = (
    f"POST /v1/wait HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nContent-Length: 2\r\n\r\n".encode()
)


@pytest.fixture
def waiting(home, monkeypatch):
    """A connection to a route that never answers, and what has happened to that route."""
    monkeypatch.setenv("QUARTET_BODY_TIMEOUT_SECONDS", "1")
    app, history = create_service("phq9"), []

    @app.post("/v1/wait")
    async def wait(body: Request) -> Reply:
        history.append("started")
        try:
            await asyncio.Event().wait()
        finally:
            history.append("stopped")

    @app.post("/v1/wait/{name}")
    async def wait_by_name(name: str, body: Request) -> Reply:
        return await wait(body)

    @app.post("/v1/upload")
    async def wait_with_file(file: UploadFile) -> Reply:
        return await wait(Request())

    @app.get("/v1/endless")
    async def endless():
        async def body():
            try:
                while True:
                    yield bytes(65_536)
                    await asyncio.sleep(0)
            finally:
                history.append("stopped")

        return StreamingResponse(body())

    options = {
        "ws": "none",
        "log_config": None,
        "date_header": False,
        "http": guarded_protocol(0.2),
    }
    server = uvicorn.Server(uvicorn.Config(app, port=free_port(), **options))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_for(lambda: server.started)
    with socket.create_connection(("127.0.0.1", server.config.port), timeout=60) as connection:
        yield connection, history
    server.should_exit = True
    thread.join(30)


def on_the_wire(method, path, **content):
    request = httpx.Request(method, f"http://x{path}", headers=AUTH, **content)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n".encode() + request.read()


@pytest.mark.parametrize(
    ("path", "content"),
    [("wait", {"json": {}}), ("wait/named", {"json": {}}), ("upload", {"files": {"file": b"x"}})],
)
def test_work_stops_when_its_client_leaves(waiting, path, content):
    connection, history = waiting
    connection.sendall(on_the_wire("POST", f"/v1/{path}", **content))
    wait_for(lambda: history)
    connection.close()
    wait_for(lambda: history == ["started", "stopped"])


def test_a_stalled_body_is_refused(waiting):
    connection, history = waiting
    connection.sendall(HEAD + b"{")
    assert connection.recv(1024).startswith(b"HTTP/1.1 408")
    assert history == []


def test_a_reader_that_stalls_is_dropped(waiting):
    connection, history = waiting
    connection.sendall(on_the_wire("GET", "/v1/endless"))
    wait_for(lambda: history == ["stopped"])


def test_head_gives_a_dated_head_alone_even_of_a_stream(waiting):
    connection, history = waiting
    connection.sendall(on_the_wire("HEAD", "/v1/endless"))
    head = connection.recv(65_536)
    assert head.startswith(b"HTTP/1.1 200") and head.endswith(b"\r\n\r\n")
    assert head.count(b"\r\ndate: ") == 1
    wait_for(lambda: history == ["stopped"])
    connection.sendall(on_the_wire("GET", "/healthz"))
    assert connection.recv(65_536).startswith(b"HTTP/1.1 200")


def test_a_connection_serves_on_after_a_refused_body(waiting):
    connection, _ = waiting
    connection.sendall(on_the_wire("POST", "/v1/wait", content=b"[" + b"0," * 1_000_000))
    connection.sendall(on_the_wire("GET", "/healthz"))
    received = b""
    while b'"ok"' not in received:
        received += connection.recv(65_536)
    assert received.startswith(b"HTTP/1.1 413")
