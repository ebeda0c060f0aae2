import pytest

from tests.support.toy_recipe import write_line_data
from tests.support.training import finish, key, running_trainer, start, upload

ANA = key("ana", "training")
BEN = key("ben", "training")


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("trainer")


@pytest.fixture(scope="package")
def trainer(folder):
    env = {
        "QUARTET_HOME": str(folder / "home"),
        "QUARTET_BACKBONES": "toy/allowed, toy/other",
        "QUARTET_JOBS_AT_ONCE": "2",
        "QUARTET_MAX_OPEN_JOBS_PER_KEY": "2",
        "QUARTET_MAX_DATASET_BYTES_PER_KEY": "100000",
        "QUARTET_TRAINING_NICE": "1",
        "QUARTET_TRIAL_PROCESSES": "1",
        "TOY_LOG": str(folder / "log"),
        "TOY_HOLD": str(folder / "hold"),
        "TOY_HOLD_AFTER": "0",
    }
    with running_trainer(env) as process:
        yield process


@pytest.fixture(scope="package")
def client(trainer):
    return trainer.client


@pytest.fixture(scope="package")
def dataset(client, folder):
    """Ana's."""
    return upload(client, write_line_data(folder / "line.csv"), ANA)


@pytest.fixture(scope="package")
def job(client, dataset):
    """Ana's, after it has succeeded."""
    return finish(client, start(client, dataset, ANA, max_trials=30, optimizer="tuna"))


@pytest.fixture
def hold(folder):
    """Trials wait while this file exists."""
    (folder / "hold").touch()
    yield folder / "hold"
    (folder / "hold").unlink(missing_ok=True)
