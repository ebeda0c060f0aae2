import os
import shutil

import psutil
import pytest

from tests.support.processes import wait_for
from tests.support.stack import running_stack


@pytest.fixture(scope="package")
def running(prepared_store, tmp_path_factory):
    """`quartet up`, with its home, temporary files and output all under `folder`."""
    folder = tmp_path_factory.mktemp("stack")
    shutil.copytree(prepared_store, folder / "home" / "store", copy_function=os.link)
    (folder / "tmp").mkdir()
    env = {"TMPDIR": str(folder / "tmp"), "QUARTET_BODY_TIMEOUT_SECONDS": "5"}
    with (
        (folder / "output").open("wb") as output,
        running_stack(folder / "home", env=env, stdout=output, stderr=output) as stack,
    ):
        stack.folder = folder
        stack.document = stack.client.get("/openapi.json").json()
        stack.find = lambda name: next(
            child for child in psutil.Process(stack.pid).children() if name in child.cmdline()
        )
        yield stack


@pytest.fixture
def stack(running):
    """After every fault, the next request must work."""
    yield running
    wait_for(lambda: running.client.get("/readyz").is_success)
    assert running.client.post("/v1/phq9/score", json={"answers": [1] * 9}).json()["total"] == 9
