import json
import shutil
import stat
import subprocess

import kubernetes_validate
import pytest
import yaml
from click.testing import CliRunner

from benchmarks.harness.options import CHECKOUT
from core.catalog import DEPLOYABLES, GATEWAY
from quartet.cli import main

BEHIND_GATEWAY = set(DEPLOYABLES) - {GATEWAY.name}


def test_compose_runs_and_routes_every_deployable(compose):
    for name in DEPLOYABLES:
        assert compose[name]["command"][:3] == ["quartet", "serve", name]
        assert compose[name]["build"]["args"]["EXTRA"] == name
    upstreams = json.loads(compose["gateway"]["environment"]["QUARTET_UPSTREAMS"])
    assert upstreams == {name: [f"http://{name}:8000"] for name in BEHIND_GATEWAY}


def test_compose_builds_the_training_image_once(compose):
    assert {compose[name]["image"] for name in ("prepare", "trainer", "worker")} == {
        "quartet-trainer"
    }
    assert not any("build" in compose[name] for name in ("prepare", "worker"))


def test_compose_publishes_only_the_gateway_and_only_on_loopback(compose):
    published = {name: one for name, one in compose.items() if "ports" in one}
    assert [name for name, one in published.items() if "profiles" not in one] == ["gateway"]
    assert {port["host_ip"] for one in published.values() for port in one["ports"]} == {"127.0.0.1"}


def test_no_container_is_root_or_has_a_default_key(compose):
    for one in compose.values():
        assert (one["user"], one["read_only"], one["cap_drop"]) == ("65534:65534", True, ["ALL"])
        assert not one.get("environment", {}).get("QUARTET_API_KEY")
        assert "container_name" not in one  # That would forbid --scale.


def test_secrets_are_random_private_and_kept(tmp_path):
    def generate(folder):
        assert CliRunner().invoke(main, ["secrets", str(folder)]).exit_code == 0
        assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
        return {path.read_text() for path in folder.iterdir()}

    first = generate(tmp_path / "one")
    assert generate(tmp_path / "one") == first
    assert not generate(tmp_path / "other") & first


def test_the_kubernetes_manifests_are_valid_and_complete():
    if not shutil.which("kubectl"):
        pytest.skip("needs kubectl, such as conda-forge's kubernetes-client")
    rendered = subprocess.check_output(["kubectl", "kustomize", CHECKOUT / "infra" / "kubernetes"])
    resources = list(yaml.safe_load_all(rendered))
    for resource in resources:
        kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)

    def named(*kinds):
        return {one["metadata"]["name"]: one for one in resources if one["kind"] in kinds}

    assert set(named("Service")) == {*DEPLOYABLES, "redis"}
    assert set(named("Deployment", "Job")) == {*DEPLOYABLES, "redis", "worker", "prepare"}
    [settings] = named("ConfigMap").values()
    assert set(json.loads(settings["data"]["QUARTET_UPSTREAMS"])) == BEHIND_GATEWAY
    for workload in named("Deployment", "Job").values():
        pod = workload["spec"]["template"]["spec"]
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        mounted = {mount["name"] for mount in container["volumeMounts"]}
        assert mounted == {volume["name"] for volume in pod["volumes"]}
