"""Each home in ../shared/stored, written by a past release, opens and answers as it did then."""

import json
import shutil
import tarfile

import pytest

from core.catalog import SERVICES
from core.storage import Storage
from core.store import ModelStore
from tests.conftest import SHARED_DATA
from tests.support.stack import running_stack
from trainer.prepare import prepare
from trainer.starter_files import find_starters

pytestmark = pytest.mark.hub

ARCHIVES = sorted((SHARED_DATA.parent / "stored").glob("*.tar.gz"))


def add_new_starters(store, scratch):
    """As `quartet up` does, but for the summarizer's large ones, which take minutes to export."""
    starters = [
        starter
        for service in SERVICES
        for starter in find_starters(service)
        if service != "summarizer" or starter.manifest().backbone is None
    ]
    assert prepare(store, starters, scratch, print) == {}
    assert all(store.live_version(starter.manifest().name) for starter in starters)


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.name)
def stack(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    expected = json.loads((folder / "expected.json").read_text())
    store = ModelStore(Storage(str(folder / "home" / "store"), folder / "cache"))
    add_new_starters(store, folder / "preparing")
    env = {
        "QUARTET_API_KEY": expected["admin_key"],
        "HF_HOME": str(folder / "hub"),
        "HF_HUB_OFFLINE": "1",
    }
    with running_stack(folder / "home", env=env) as stack:
        stack.client.headers["Authorization"] = f"Bearer {expected['admin_key']}"
        stack.calls = expected["calls"]
        yield stack
    shutil.rmtree(folder)


def holds(actual, expected):
    """The expected fields are there, with numbers within 5%."""
    if isinstance(expected, dict):
        return all(name in actual and holds(actual[name], expected[name]) for name in expected)
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == (pytest.approx(expected, 0.05) if type(expected) in (int, float) else expected)


def test_it_gives_the_same_replies(stack):
    changed = []
    for call in stack.calls:
        headers = {"Authorization": f"Bearer {call['key']}"} if "key" in call else {}
        method = "POST" if call["body"] else "GET"
        reply = stack.client.request(method, call["path"], json=call["body"], headers=headers)
        if reply.status_code != call["status"] or not holds(reply.json(), call["reply"]):
            changed.append(f"{call['path']}: {reply.status_code} {reply.text}, not {call['reply']}")
    assert not changed, "\n".join(changed)


def test_its_jobs_versions_and_audit_log_open_whole(stack):
    def get(path):
        return stack.client.get(path).raise_for_status()

    jobs = get("/v1/training/jobs").json()["jobs"]
    assert jobs
    for job in jobs:
        trials = get(f"/v1/training/jobs/{job['id']}/trials").json()["trials"]
        assert len(trials) == job["trials_done"]
        assert get(f"/v1/training/jobs/{job['id']}/report").text
        assert get(f"/v1/models/{job['model']}/versions/{job['model_version']}/card").text
    assert {job["model_version"] for job in jobs} <= {
        version["version"]
        for model in get("/v1/models").json()["models"]
        for version in model["versions"]
    }
    assert "key_revoked" in [entry["action"] for entry in get("/v1/audit").json()["entries"]]
