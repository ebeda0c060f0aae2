import pytest
from fastapi.testclient import TestClient

from core.manifest import Manifest
from core.settings import Settings
from core.store import ModelStore
from services.summarizer.app import create_app
from services.summarizer.forest import Forest
from tests.support import AUTH
from tests.support.stack import prepare_starters, publish


@pytest.fixture(scope="session")
def forest_home(tmp_path_factory):
    """A home with both forests live, and no BART. Tests only read it."""
    home = tmp_path_factory.mktemp("forests")
    store = ModelStore.from_settings(Settings(home=home))
    prepare_starters(store, "summarizer", only=["forest-en", "forest-id"])
    return home


@pytest.fixture(scope="session")
def forest(forest_home):
    store, name = ModelStore.from_settings(Settings(home=forest_home)), "summarizer/forest-en"
    return Forest(store.fetch(name, store.live_version(name))[0])


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    from tests.support.tiny_bart import export_tiny_bart

    return export_tiny_bart(tmp_path_factory.mktemp("tiny-bart"))


@pytest.fixture
def publish_bart(tiny_bart):
    return lambda store: publish(store, tiny_bart, Manifest(name="summarizer/bart-en", kind="bart"))


@pytest.fixture(scope="module")
def client(forest_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTET_HOME", str(forest_home))
        app = create_app()
    with TestClient(app, headers=AUTH) as client:
        yield client
