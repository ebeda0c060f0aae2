import os
from pathlib import Path

import pytest
from hypothesis import settings

from core.catalog import SERVICES
from core.store import ModelStore
from tests.support import KEY
from tests.support.sharing import exports_folder
from tests.support.stack import export_starters

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_settings(tmp_path_factory):
    """No test sees the developer's own settings or home."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("QUARTET_", "OTEL_"))]:
            if name != "QUARTET_THREADS":
                patch.delenv(name)
        patch.setenv("QUARTET_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("QUARTET_API_KEY", KEY)
        # Beside the other tests, a nicer process would hardly run.
        patch.setenv("QUARTET_TRAINING_NICE", "0")
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty QUARTET_HOME for this test."""
    monkeypatch.setenv("QUARTET_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def store(home):
    return ModelStore.from_settings()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def prepared_store():
    """A store folder with every starter live, for QUARTET_STORE_URL. Tests only read it."""
    for service in SERVICES:
        export_starters(service)
    return exports_folder() / "store"
