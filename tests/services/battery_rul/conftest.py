import json

import pytest
from fastapi.testclient import TestClient

from core.store import ModelStore
from services.battery_rul.app import create_app
from tests.support import AUTH
from tests.support.stack import prepare_starters


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTET_HOME", str(tmp_path_factory.mktemp("battery")))
        prepare_starters(ModelStore.from_settings(), "battery")
        app = create_app()
    with TestClient(app, headers=AUTH) as client:
        yield client


@pytest.fixture(scope="package")
def predict(client):
    return lambda body: client.post("/v1/battery/predict", json=body).raise_for_status().json()


@pytest.fixture(scope="package")
def batch(client):
    """The lines of the reply to an upload, without the last."""

    def send(content, **form):
        reply = client.post("/v1/battery/batch", files={"file": ("f", content)}, data=form)
        *lines, end = map(json.loads, reply.raise_for_status().text.splitlines())
        assert (end["done"], end["count"]) == (True, len(lines))
        return lines

    return send
