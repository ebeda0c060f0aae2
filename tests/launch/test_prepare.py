import json
import os
import shutil
import subprocess

import pytest

from tests.support.processes import QUARTET, serving
from tests.support.stack import publish
from trainer.prepare import prepare
from trainer.starter_files import STARTER_FILE, Starter, find_starters

NAME = "phq9/estimate"


@pytest.fixture
def starter(tmp_path):
    [shipped] = find_starters("phq9")
    return Starter(shutil.copytree(shipped.folder, tmp_path / "starter"))


@pytest.fixture
def prepared(store, starter, tmp_path):
    """Prepare, and give the version that is then live."""

    def run():
        assert prepare(store, [starter], tmp_path / "scratch", print) == {}
        return store.live_version(NAME)

    return run


def release_anew(starter):
    path = starter.folder / STARTER_FILE
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seed": 12345}))


def test_an_interrupted_run_is_finished_and_its_leftovers_are_not_published(
    store, prepared, tmp_path
):
    version = prepared()
    store.storage.remove(f"models/{NAME}/live.json")
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch" / "leftover").touch()
    assert prepared() == version
    assert not (tmp_path / "scratch").exists()


def test_a_new_starter_replaces_the_old_one_but_respects_a_rollback(store, starter, prepared):
    old = prepared()
    release_anew(starter)
    assert prepared() != old
    store.rollback(NAME)
    assert prepared() == old


def test_a_new_starter_leaves_a_users_own_model_live(store, starter, prepared, tmp_path):
    folder, manifest = store.fetch(NAME, prepared())
    copy = shutil.copytree(folder, tmp_path / "own")
    own = publish(store, copy, manifest.model_copy(update={"starter": None}))
    release_anew(starter)
    assert prepared() == own


def test_a_damaged_pointer_is_not_replaced_by_a_starter(store, starter, prepared, tmp_path):
    prepared()
    store.storage.write(f"models/{NAME}/live.json", b"{")
    assert "live.json" in str(prepare(store, [starter], tmp_path / "scratch", print)[NAME])
    assert store.storage.read(f"models/{NAME}/live.json") == b"{"


def test_the_command_fails_when_a_download_does(home, tmp_path):
    offline = {
        "QUARTET_SERVICES": "depression-text",
        "HF_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    done = subprocess.run([*QUARTET, "prepare"], env=os.environ | offline, capture_output=True)
    assert done.returncode == 1
    assert done.stderr.startswith(b"Error: Not prepared: depression-text/")


def test_with_only_the_battery_extra_it_prepares_serves_and_reports(store, tmp_path, monkeypatch):
    others = (
        "torch transformers sklearn scipy onnx safetensors tokenizers huggingface_hub sqlalchemy"
    )
    blocking = f"import sys; sys.modules.update(dict.fromkeys({others.split()}))"
    (tmp_path / "sitecustomize.py").write_text(blocking)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    subprocess.run([*QUARTET, "prepare"], check=True)
    with serving("battery", until="/readyz") as service:
        status = [*QUARTET, "status", "--url", service.url]
        shown = subprocess.check_output(status, text=True)
        assert store.live_version("battery/life") in shown and "Key: accepted" in shown
        monkeypatch.setenv("QUARTET_API_KEY", "wrong")
        assert subprocess.run(status).returncode == 1


def test_a_starter_that_fails_is_reported_and_the_rest_go_on(store, starter, tmp_path):
    shutil.rmtree(starter.weights)
    failures = prepare(store, [starter, *find_starters("battery")], tmp_path / "scratch", print)
    assert list(failures) == [NAME]
    assert "not prepared" in store.note(NAME)
    assert store.live_version("battery/life")
