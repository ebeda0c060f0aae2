import pytest
from fastapi.testclient import TestClient

from core.settings import Settings
from core.store import ModelStore
from services.depression_text.app import create_app
from tests.services.depression_text.texts import CLASSIFY
from tests.support import AUTH
from tests.support.stack import prepare_starters


@pytest.fixture(scope="package")
def prepared_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    prepare_starters(ModelStore.from_settings(Settings(home=home)), "depression-text")
    return home


@pytest.fixture(scope="module")
def client(prepared_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTET_HOME", str(prepared_home))
        with TestClient(create_app(), headers=AUTH) as client:
            yield client


@pytest.fixture(scope="module")
def classify(client):
    def classify(*texts, **fields):
        response = client.post(CLASSIFY, json={"texts": texts, **fields})
        assert response.status_code == 200, response.text
        return response.json()["results"]

    return classify
