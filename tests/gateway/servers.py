"""The gateway and stub services on real sockets, each in a thread of the test."""

import contextlib
import json
import socket
import threading

import httpx
import pytest
import uvicorn

from core.server import KEEP_ALIVE_SECONDS
from gateway.app import create_app
from tests.gateway.stub import create_stub
from tests.support import AUTH
from tests.support.processes import wait_for

SECRET = "internal-secret-for-tests"


@contextlib.contextmanager
def _serving(create, settings, host="127.0.0.1", port=0, **options):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ({"internal_secret": SECRET} | settings).items():
            text = json.dumps(value) if isinstance(value, dict) else str(value)
            patch.setenv(f"QUARTET_{name.upper()}", text)
        app = create()
    config = uvicorn.Config(
        app,
        log_config=None,
        timeout_graceful_shutdown=1,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        **options,
    )
    server = uvicorn.Server(config)
    with socket.create_server((host, port)) as listener:
        app.state.port = listener.getsockname()[1]
        app.state.url = f"http://{host}:{app.state.port}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield app.state
        finally:
            server.should_exit = True
            thread.join()


def stub(name, **options):
    return _serving(lambda: create_stub(name), {}, **options)


@contextlib.contextmanager
def gateway(home, upstreams, **settings):
    """Yields a client that holds the admin key."""
    with (
        _serving(create_app, {"home": home, "upstreams": upstreams} | settings) as state,
        httpx.Client(base_url=state.url, headers=AUTH, timeout=60) as client,
    ):
        yield client


def new_key(client, **fields):
    """The id of a new key, and the headers that present it."""
    created = client.post("/v1/keys", json={"name": "test"} | fields)
    assert created.status_code == 201, created.text
    return created.json()["id"], {"Authorization": f"Bearer {created.json()['key']}"}


def refusal(response):
    assert response.headers["content-type"] == "application/problem+json"
    return response.status_code, response.json()["code"]
