import json

import pytest
from fastapi.testclient import TestClient

from core.store import ModelStore
from services.battery_rul.app import create_app
from tests.support import AUTH
from tests.support.stack import prepare_starters


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    return {"QUARTET_HOME": str(tmp_path_factory.mktemp("battery"))}


@pytest.fixture(scope="package")
def client(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTET_HOME", home["QUARTET_HOME"])
        prepare_starters(ModelStore.from_settings(), "battery")
        app = create_app()
    with TestClient(app, headers=AUTH) as client:
        yield client


@pytest.fixture(scope="package")
def predict(client):
    return lambda body: client.post("/v1/battery/predict", json=body).raise_for_status().json()


@pytest.fixture(scope="package")
def batch(client):
    """The lines of the reply to a file, or to several by name. `.warnings` are the last's."""

    def send(content, **form):
        named = content if isinstance(content, dict) else {"f": content}
        files = [("file", part) for part in named.items()]
        reply = client.post("/v1/battery/batch", files=files, data=form)
        *lines, end = map(json.loads, reply.raise_for_status().text.splitlines())
        assert (end["done"], end["count"]) == (True, len(lines))
        send.warnings = {warning["code"]: warning["message"] for warning in end["warnings"]}
        return lines

    return send
