"""The alert rules and the dashboard, on a real Prometheus that scrapes a real stack."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml

from benchmarks.harness.options import CHECKOUT
from tests.launch.calls import assert_all_four_answer
from tests.support import KEY
from tests.support.processes import free_port, running, wait_for
from tests.support.stack import running_stack

INFRA = CHECKOUT / "infra"

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus")


def test_each_alert_fires_when_it_should_and_only_then():
    subprocess.run(
        ["promtool", "test", "rules", Path(__file__).with_name("alerts.yml")], check=True
    )


def write_configuration(folder, port):
    """The shipped one, with this stack's key and address."""
    (folder / "key").write_text(KEY)
    config = yaml.safe_load((INFRA / "prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "5s"  # Also its timeout.
    config["rule_files"] = [str(INFRA / name) for name in config["rule_files"]]
    for job in config["scrape_configs"]:
        job.pop("dns_sd_configs", None)
        job["static_configs"] = [{"targets": [f"127.0.0.1:{port}"]}]
        job["authorization"]["credentials_file"] = "key"
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))


@pytest.mark.hub
def test_every_panel_and_every_metric_of_an_alert_has_data(prepared_store, tmp_path):
    panels = json.loads((INFRA / "grafana.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", ())]
    queries = [re.sub(r"\$\w+", "1m", query) for query in queries]
    queries += set(re.findall(r"\bquartet_\w+", (INFRA / "alerts.yml").read_text()))
    address = f"127.0.0.1:{free_port()}"

    def result(query):
        reply = httpx.get(f"http://{address}/api/v1/query", params={"query": query})
        assert reply.status_code != 400, reply.text
        return reply.is_success and reply.json()["data"]["result"]

    env = {"QUARTET_STORE_URL": str(prepared_store)}
    with running_stack(tmp_path / "home", env=env) as stack:
        assert_all_four_answer(stack.client)
        assert stack.client.post("/v1/phq9/score", json={}).status_code == 422
        write_configuration(tmp_path, stack.client.base_url.port)
        command = ["prometheus", "--config.file=prometheus.yml", f"--web.listen-address={address}"]
        command.append("--storage.tsdb.path=data")  # Debian's build defaults to a system folder.
        with running(command, cwd=tmp_path, stderr=subprocess.DEVNULL):
            for query in queries:
                wait_for(lambda query=query: result(query), 60, query)
            assert len(result('quartet_up{deployable="gateway"}')) == 1
            [cells] = result('quartet_outcomes_total{route="/v1/battery/predict"}')
            assert (cells["metric"]["value"], cells["value"][1]) == ("ok", "1")
            assert cells["metric"]["model_version"] in stack.client.get("/readyz").text
