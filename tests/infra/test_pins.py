"""constraints.txt, resolved against the package index for each kind of machine."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from benchmarks.harness.options import CHECKOUT

MACOS = "aarch64-apple-darwin"
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", MACOS]
PYTHONS = ["3.11.2", "3.12", "3.13", "3.14"]
CUDA = ("cuda-", "nvidia-", "triton=")  # Only torch's default build for Linux has these.


def pins_of(text):
    return {pin for pin in re.findall(r"^[\w.-]+==[\w.]+", text, re.M) if not pin.startswith(CUDA)}


PINS = pins_of((CHECKOUT / "constraints.txt").read_text())


def resolve(platform, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--extra", "dev"]
    command += ["--constraint", "constraints.txt", "--only-binary", ":all:"]
    command += ["--no-binary", "rouge-score"]  # Pure Python, and only for tests.
    command += ["--python-platform", platform, "--python-version", python]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    done = subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pins_of(done.stdout)


@pytest.fixture(scope="module")
def resolutions():
    """Side by side, as each mostly waits for the index."""
    with ThreadPoolExecutor(4) as pool:
        return {pair: pool.submit(resolve, *pair) for pair in product(PLATFORMS, PYTHONS)}


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_library_is_pinned_and_has_a_wheel(resolutions, platform, python):
    assert resolutions[platform, python].result() - PINS == set()


def test_no_pin_is_left_over(resolutions):
    assert resolutions[MACOS, PYTHONS[0]].result() == PINS
