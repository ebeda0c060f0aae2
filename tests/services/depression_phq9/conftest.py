import json

import pytest
from fastapi.testclient import TestClient

from core.store import ModelStore
from services.depression_phq9.app import create_app
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.output import analyse_file
from services.depression_phq9.outcomes import output as outcomes
from services.depression_phq9.outcomes.options import OutcomesOptions
from tests.support import AUTH
from tests.support.stack import prepare_starters


@pytest.fixture(scope="package")
def phq9_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("phq9")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTET_HOME", str(home))
        prepare_starters(ModelStore.from_settings(), "phq9")
    return home


@pytest.fixture(scope="package")
def client(phq9_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTET_HOME", str(phq9_home))
        app = create_app()
    with TestClient(app, headers=AUTH) as client:
        yield client


@pytest.fixture(scope="package")
def post(client):
    def call(route, status=200, **body):
        reply = client.post(f"/v1/phq9/{route}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    return call


@pytest.fixture(scope="package")
def upload(client):
    def call(route, file, **fields):
        files = {"file": (file.name, file.read_bytes())}
        return client.post(f"/v1/phq9/{route}", files=files, data=fields)

    return call


@pytest.fixture(scope="package")
def batch(upload):
    """Its lines, and last the closing one."""
    return lambda file, **fields: list(
        map(json.loads, upload("batch", file, **fields).iter_lines())
    )


@pytest.fixture(scope="package")
def follow():
    return lambda file, **options: outcomes.analyse_file(file, OutcomesOptions(**options), None)


@pytest.fixture(scope="package")
def analyse():
    return lambda file, **options: analyse_file(file, CohortOptions(**options), file.name)
