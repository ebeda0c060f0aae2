"""Clients that leave or stall, against a real server."""

import asyncio
import socket
import threading

import pytest
import uvicorn

from core.schemas import Reply, Request
from core.service import create_service
from tests.support import KEY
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

    server = uvicorn.Server(uvicorn.Config(app, port=free_port(), ws="none", log_config=None))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_for(lambda: server.started)
    with socket.create_connection(("127.0.0.1", server.config.port), timeout=60) as connection:
        yield connection, history
    server.should_exit = True
    thread.join(30)


def test_work_stops_when_its_client_leaves(waiting):
    connection, history = waiting
    connection.sendall(HEAD + b"{}")
    wait_for(lambda: history)
    connection.close()
    wait_for(lambda: history == ["started", "stopped"])


def test_a_stalled_body_is_refused(waiting):
    connection, history = waiting
    connection.sendall(HEAD + b"{")
    assert connection.recv(1024).startswith(b"HTTP/1.1 408")
    assert history == []
