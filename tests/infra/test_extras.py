"""Each deployable's extra, and the client, installed alone in an empty environment."""

import ast
import contextlib
import importlib.metadata
import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import httpx
import pytest

from benchmarks.harness.options import CHECKOUT
from core.catalog import DEPLOYABLES, GATEWAY, TRAINER
from tests.infra.answers import assert_every_route_answers
from tests.infra.source import copy_source
from tests.support import AUTH, KEY, training
from tests.support.processes import free_port, running, wait_until_answering

UV = [sys.executable, "-m", "uv", "--quiet"]
OURS = {"core", "gateway", "services", "trainer"}
ALONE = {"PYTHONPATH": ""}


def install(folder, *requirements):
    subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
    command = [*UV, "pip", "install", "--python", folder / "bin" / "python", *requirements]
    subprocess.run([*command, "--constraint", CHECKOUT / "constraints.txt"], check=True)
    return folder


def install_trainer(folder, requirement):
    """The torch at hand stands in for a download of gigabytes."""
    torch = importlib.metadata.distribution("torch")
    (excluded := folder.with_name("excluded.txt")).write_text("torch")
    needs = [one for one in torch.requires if ";" not in one]
    install(folder, requirement, "--excludes", excluded, *needs)
    # The links stay out of site-packages, where an installer would write through them.
    (links := folder / "borrowed").mkdir()
    for name in {file.parts[0] for file in torch.files} - {".."}:
        (links / name).symlink_to(torch.locate_file(name))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "borrowed.pth").write_text(str(links))
    return folder


def missing(environment, modules):
    script = (
        "import importlib.util as u, sys; print(*(m for m in sys.argv[1:] if not u.find_spec(m)))"
    )
    command = [environment / "bin" / "python", "-I", "-c", script, *modules]
    return set(subprocess.check_output(command, text=True).split())


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("source"), "client")


@pytest.fixture(scope="module")
def extras(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extras")
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, source], check=True)
    [wheel] = folder.glob("*.whl")
    yield {
        name: (install_trainer if name == TRAINER.name else install)(
            folder / name, f"{wheel}[{name}]"
        )
        for name in DEPLOYABLES
    }
    shutil.rmtree(folder)


@contextlib.contextmanager
def serving(extras, name, env, until="/readyz"):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [extras[name] / "bin" / "quartet", "serve", name, "--port", port]
    with running(command, ALONE | env) as process:
        wait_until_answering(process, url + until)
        with httpx.Client(base_url=url, headers=AUTH, timeout=300) as client:
            yield client


def libraries_of(package):
    """Those that a function imports on first use too."""
    for file in (CHECKOUT / package.replace(".", "/")).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (one.name.partition(".")[0] for one in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("name", DEPLOYABLES)
def test_an_extra_has_what_its_code_imports_and_only_the_trainers_can_train(extras, name):
    needed = set(libraries_of(DEPLOYABLES[name].package)) - sys.stdlib_module_names
    heavy = {"torch", "transformers", "sklearn"}
    absent = missing(extras[name], needed | heavy) - {"gensim"}  # It has no wheels for 3.14.
    assert absent == (set() if name == TRAINER.name else heavy)


@pytest.mark.parametrize("name", ["phq9", "summarizer", "battery"])
def test_a_service_that_needs_no_download_prepares_and_answers_alone(extras, name, home):
    with running([extras[name] / "bin" / "quartet", "prepare"], ALONE) as prepare:
        assert prepare.wait() == 0
    with serving(extras, name, {}) as client:
        assert assert_every_route_answers(client) == {name}


@pytest.mark.hub
def test_the_other_extras_work_together(extras, prepared_store, home):
    env = {"QUARTET_INTERNAL_SECRET": training.SECRET, "QUARTET_STORE_URL": str(prepared_store)}
    with contextlib.ExitStack() as started:
        upstreams = {
            name: [str(started.enter_context(serving(extras, name, env)).base_url)]
            for name in ("depression-text", TRAINER.name)
        }
        env["QUARTET_UPSTREAMS"] = json.dumps(upstreams)
        with serving(extras, GATEWAY.name, env) as client:
            assert assert_every_route_answers(client) == {"depression-text"}
            assert client.get("/").is_success and client.get("/v1/training/recipes").is_success


def test_the_client_installs_without_the_servers_packages(source, extras, home, tmp_path):
    application = install(tmp_path / "application", source / "client")
    assert missing(application, OURS) == OURS
    script = """
import sys
from quartet import Client
print(Client(sys.argv[1], sys.argv[2]).phq9.score([1] * 9)["total"])
"""
    with serving(extras, "phq9", {}, until="/healthz") as service:
        command = [application / "bin" / "python", "-I", "-c", script, str(service.base_url), KEY]
        assert subprocess.check_output(command) == b"9\n"


def test_the_client_has_the_version_of_the_whole():
    whole, client = (
        tomllib.loads((CHECKOUT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "client")
    )
    assert client["version"] == whole["version"]
    assert set(client["dependencies"]) <= set(whole["dependencies"])
