import json
import shutil
import subprocess
import time
import zipfile

import pytest
from click.testing import CliRunner

from core.manifest import Sample
from quartet.cli import main
from tests.support.processes import QUARTET


def models(*arguments, status=0):
    result = CliRunner().invoke(main, ["models", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_promote_rollback_and_list(store, add_line):
    old, new = add_line(1.0), add_line(2.0, promote=False, day=2)
    models("promote", "toy/line", new)
    assert f"* {new}" in " ".join(models("list").split())
    assert old in models("rollback", "toy/line")
    [listed] = json.loads(models("list", "--json"))["models"]
    assert (listed["live"], [each["version"] for each in listed["versions"]]) == (old, [new, old])
    assert "no earlier" in models("rollback", "toy/line", status=1)
    assert "no such version" in models("promote", "toy/line", "other", status=1)
    assert "It has: toy/line" in models("promote", "toy/lime", old, status=1)


def test_promotions_and_rollbacks_reach_the_audit_log(add_line):
    old, new = add_line(1.0), add_line(2.0, promote=False, day=2)
    models("promote", "toy/line", new)
    models("rollback", "toy/line")
    models("rollback", "toy/line", status=1)
    entries = map(json.loads, CliRunner().invoke(main, ["keys", "audit"]).stdout.splitlines())
    assert [(each["actor"], each["action"], each["detail"]["version"]) for each in entries] == [
        ("command-line", "model_promoted", new),
        ("command-line", "model_rolled_back", old),
    ]


def test_commands_at_once_lose_no_history(store, add_line):
    versions = [add_line(float(day), promote=False, day=day) for day in range(1, 5)]
    commands = [subprocess.Popen([*QUARTET, "models", "promote", "toy/line", v]) for v in versions]
    assert [command.wait() for command in commands] == [0] * 4
    pointer = store.pointer("toy/line")
    assert sorted([pointer.version, *pointer.previous]) == versions


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"samples": [Sample(input=1, output=[9.0])]}, "another answer"),
        ({"name": "battery/life"}, "cannot be loaded"),
    ],
)
def test_a_version_that_cannot_load_is_refused_even_by_force(store, add_line, fields, cause):
    name, version = fields.get("name", "toy/line"), add_line(1.0, promote=False, **fields)
    assert cause in models("promote", name, version, "--force", status=1)
    assert store.live_version(name) is None


def test_a_confounded_version_needs_force(store, add_line):
    warning = {"code": "length_confounded", "message": "Length gives the label."}
    version = add_line(1.0, promote=False, config={"warnings": [warning]})
    assert "Length gives the label" in models("promote", "toy/line", version, status=1)
    assert store.live_version("toy/line") is None
    assert "Warning" in models("promote", "toy/line", version, "--force")


@pytest.mark.parametrize("content", [b"", b'{"version": "2027', b"[]", bytes(range(256))])
def test_a_damaged_pointer_is_named_and_promoting_repairs_it(store, add_line, content):
    version = add_line(1.0)
    store.storage.write("models/toy/line/live.json", content)
    listing = models("list")
    assert version in listing
    refusals = [models("rollback", "toy/line", status=1), models("prune", "--keep", 0, status=1)]
    for output in [listing, *refusals]:
        assert "models/toy/line/live.json" in output and "quartet models promote" in output
    models("promote", "toy/line", version)
    assert store.live_version("toy/line") == version


def test_prune_spares_the_newest_the_live_one_and_its_rollback(store, add_line):
    versions = [add_line(float(day), promote=day <= 3, day=day) for day in range(1, 7)]
    assert versions[0] in models("prune", "--keep", 1, "--dry-run")
    assert len(store.versions("toy/line")) == 6
    models("prune", "--keep", 1)
    left = [manifest.version for manifest in store.versions("toy/line")]
    assert left == [versions[1], versions[2], versions[5]]


def test_prune_removes_what_a_killed_publish_left(store, add_line):
    version = add_line(1.0)
    for name, written_at in {"killed": 1.0, "under-way": time.time()}.items():
        store.storage.write(f"models/toy/line/writing/{name}", str(written_at).encode())
        store.storage.write(f"models/toy/line/versions/{name}/model.onnx", b"half")
    assert models("prune").strip() == "Deleted toy/line killed"
    assert store.storage.children("models/toy/line/versions") == [version, "under-way"]
    assert store.storage.children("models/toy/line/writing") == ["under-way"]


@pytest.fixture
def exported(add_line, home, tmp_path):
    """A version, and the file that it is in. The store is empty again."""
    version = add_line(2.0)
    models("export", "-o", tmp_path / "models.zip")
    shutil.rmtree(home)
    return version, tmp_path / "models.zip"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = change({name: archive.read(name) for name in archive.namelist()})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_an_import_goes_live_only_when_asked(store, exported):
    version, path = exported
    assert f"quartet models promote toy/line {version}" in models("import", path)
    assert store.live_version("toy/line") is None
    models("import", path, "--promote")
    assert store.live_version("toy/line") == version


def with_manifest(members, **fields):
    manifest = json.loads(members["toy/line/manifest.json"]) | fields
    return members | {"toy/line/manifest.json": json.dumps(manifest)}


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-30]),
        lambda path: rewrite(path, lambda all: all | {"toy/line/model.onnx": b"other"}),
        lambda path: rewrite(path, lambda all: {n: all[n] for n in all if n.endswith(".json")}),
        lambda path: rewrite(path, lambda all: with_manifest(all, files={"../x": "0"})),
        lambda path: rewrite(path, lambda all: with_manifest(all, format_version=2)),
        lambda path: rewrite(path, lambda _: {"notes.txt": b"no model"}),
    ],
)
def test_a_damaged_file_adds_nothing(store, exported, damage):
    damage(exported[1])
    assert models("import", exported[1], status=1).startswith("Error: ")
    assert store.names() == []


def test_an_import_cannot_change_a_version(store, exported):
    _, path = exported
    models("import", path)
    rewrite(path, lambda members: with_manifest(members, config={"changed": True}))
    assert "never change" in models("import", path, status=1)
