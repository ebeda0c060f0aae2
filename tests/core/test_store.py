import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.errors import Problem
from core.manifest import BrokenModel, Manifest
from core.storage import Storage
from core.store import COPIES_KEPT, ModelStore
from tests.core.models import NAME, Scale, damage, publish_scale
from tests.support.s3 import BUCKET, s3_server

s3_settings = pytest.fixture(scope="module")(s3_server)


@pytest.fixture(params=["folder", "S3"])
def store(request, tmp_path, monkeypatch):
    url = str(tmp_path / "store")
    if request.param == "S3":
        for name, value in request.getfixturevalue("s3_settings").items():
            monkeypatch.setenv(name, value)
        url = f"s3://{BUCKET}/{uuid.uuid4().hex}"
    return ModelStore(Storage(url, tmp_path / "cache"))


@pytest.mark.parametrize("store", ["S3"], indirect=True)
@pytest.mark.parametrize("has_pointer", [False, True])
def test_a_promotion_that_is_overtaken_sees_the_new_pointer(store, tmp_path, has_pointer):
    old = [publish_scale(store, tmp_path, 1)] if has_pointer else []
    quick, slow = (publish_scale(store, tmp_path, factor, promote=False) for factor in (2, 3))
    seen = []

    def overtake(pointer):
        seen.append(pointer and pointer.version)
        store.promote(NAME, quick)

    store.promote(NAME, slow, overtake)
    assert seen[1:] == [quick]
    assert (store.live_version(NAME), store.pointer(NAME).previous) == (slow, [quick, *old])


@pytest.mark.parametrize("store", ["folder"], indirect=True)
def test_no_update_is_lost(store):
    def count(_):
        store.storage.update("counter", lambda text: str(int(text or 0) + 1).encode())

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(count, range(100)))
    assert store.storage.read("counter") == b"100"


@pytest.mark.parametrize("store", ["S3"], indirect=True)
def test_only_the_live_and_the_latest_downloads_are_kept(store, tmp_path):
    live = publish_scale(store, tmp_path, 1)
    others = [publish_scale(store, tmp_path, factor, promote=False) for factor in range(2, 8)]
    for version in others:
        store.fetch(NAME, version)
    kept = {path.parent.name for path in (tmp_path / "cache").rglob("model.onnx")}
    assert kept == {live, *others[-COPIES_KEPT:]}
    assert store.size(NAME, live) > 0


def test_a_published_version_is_not_live_until_promoted(store, tmp_path):
    version = publish_scale(store, tmp_path, 2, promote=False)
    assert store.names() == [NAME]
    assert store.live_version(NAME) is None
    store.promote(NAME, version)
    assert Scale(*store.fetch(NAME, store.live_version(NAME))).probe(4) == 8


def test_rollback_walks_back_past_deleted_versions(store, tmp_path):
    first, second, _ = (publish_scale(store, tmp_path, factor) for factor in (1, 2, 3))
    store.delete(NAME, second)
    assert store.rollback(NAME) == first == store.live_version(NAME)
    with pytest.raises(Problem, match="no earlier"):
        store.rollback(NAME)
    with pytest.raises(Problem, match="live version cannot"):
        store.delete(NAME, first)


def test_a_damaged_version_cannot_be_promoted(store, tmp_path):
    version = publish_scale(store, tmp_path, 2, promote=False)
    store.storage.write(f"models/{NAME}/versions/{version}/model.onnx", b"half")
    with pytest.raises(BrokenModel):
        store.promote(NAME, version)
    assert store.live_version(NAME) is None


def test_publishing_again_repairs_a_damaged_version(store, tmp_path):
    version = publish_scale(store, tmp_path, 2)
    damage(store, version)
    with pytest.raises(BrokenModel):
        store.fetch(NAME, version)
    store.publish(tmp_path / "scale-2")
    assert Scale(*store.fetch(NAME, version)).probe(1) == 2


def test_files_without_a_manifest_are_no_version(store):
    store.storage.write(f"models/{NAME}/versions/unfinished/model.onnx", b"half")
    assert store.versions(NAME) == []


def test_a_publish_under_way_is_abandoned_only_after_a_day(store, tmp_path, monkeypatch):
    write, seen = store.storage.write, []

    def look_then_write(path, content):
        if path.endswith("manifest.json"):
            seen.append(store.abandoned(NAME))
            with monkeypatch.context() as later:
                later.setattr("core.store.ABANDONED_AFTER_SECONDS", -1)
                seen.append(store.abandoned(NAME))
        write(path, content)

    monkeypatch.setattr(store.storage, "write", look_then_write)
    version = publish_scale(store, tmp_path, 2)
    assert seen == [[], [version]]
    assert store.abandoned(NAME) == store.storage.children(f"models/{NAME}/writing") == []


@pytest.mark.parametrize(("name", "version"), [("../keys", "v"), (NAME, ".."), (NAME, "a/b")])
def test_names_cannot_leave_the_store(store, name, version):
    with pytest.raises(Problem) as refusal:
        store.delete(name, version)
    assert refusal.value.status == 404


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 2}, "newer release"), ({"files": {"../outside": "0"}}, "damaged")],
)
def test_an_unreadable_manifest_says_why(change, cause):
    with pytest.raises(BrokenModel, match=cause):
        Manifest.parse(json.dumps({"name": NAME, "kind": "scale"} | change).encode())
