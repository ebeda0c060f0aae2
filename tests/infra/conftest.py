import json
import os
import shutil
import subprocess

import pytest

from benchmarks.harness.options import CHECKOUT


@pytest.fixture(scope="package")
def compose(tmp_path_factory):
    """The services of docker-compose.yml as Compose itself reads them, with every profile."""
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose, such as conda-forge's")
    folder = tmp_path_factory.mktemp("project")  # Away from the developer's own .env.
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    done = subprocess.run(
        command, cwd=folder, env={"PATH": os.environ["PATH"]}, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)["services"]
