"""What the gateway gathers from every service: the API document, readiness and metrics."""

import re

from prometheus_client.parser import text_string_to_metric_families

from gateway import openapi
from tests.gateway.servers import gateway, refusal, stub
from tests.support.processes import free_port, wait_for


def test_the_document_holds_every_public_route(client):
    response = client.get("/openapi.json")
    paths = response.json()["paths"]
    assert {"/v1/phq9/echo", "/v1/training/echo", "/v1/keys", "/readyz"} <= set(paths)
    assert paths["/v1/phq9/echo"]["post"]["security"]
    references = set(re.findall(r'"#/components/schemas/([^"]+)"', response.text))
    assert references <= set(response.json()["components"]["schemas"])


def test_schemas_with_one_name_keep_their_own_meanings(client):
    document = client.get("/openapi.json").json()

    def follow(reference):
        return document["components"]["schemas"][reference["$ref"].rpartition("/")[2]]

    for name, prefix in {"phq9": "phq9", "summarizer": "summarizer", "trainer": "training"}.items():
        reply = document["paths"][f"/v1/{prefix}/typed"]["get"]["responses"]["200"]
        outer = follow(reply["content"]["application/json"]["schema"])
        assert list(follow(outer["properties"]["inner"])["properties"]) == [name]


def test_a_service_that_is_down_is_reported_and_stays_in_the_document(tmp_path, upstreams):
    with stub("battery") as battery:
        upstreams = upstreams | {"battery": [battery.url]}
        with gateway(tmp_path, upstreams) as client:
            document = client.get("/openapi.json").json()
    with gateway(tmp_path, upstreams) as client:
        assert client.get("/openapi.json").json() == document
        response = client.post("/v1/battery/echo")
        assert refusal(response) == (503, "service_unavailable")
        assert response.headers["retry-after"] == "1"
        readiness = client.get("/readyz")
        assert readiness.status_code == client.get("/readyz/battery").status_code == 503
        assert readiness.json()["services"]["battery"]["problem"] == "No replica answers."
        assert client.get("/readyz/phq9").status_code == 200
        assert re.search(r'quartet_up\{deployable="battery".*\} 0', client.get("/metrics").text)
        with stub("battery", port=battery.port):
            assert client.post("/v1/battery/echo").status_code == 200
            wait_for(lambda: client.get("/readyz").is_success)


def test_a_service_is_in_the_document_as_soon_as_it_is_up(tmp_path, monkeypatch):
    monkeypatch.setattr(openapi, "KEEP_SECONDS", 600)
    port = free_port()
    with gateway(tmp_path, {"battery": [f"http://127.0.0.1:{port}"]}) as client:
        assert "/v1/battery/echo" not in client.get("/openapi.json").json()["paths"]
        with stub("battery", port=port):
            assert "/v1/battery/echo" in client.get("/openapi.json").json()["paths"]


def test_metrics_name_the_process_they_came_from(client):
    def sources(path):
        families = list(text_string_to_metric_families(client.get(path).text))
        assert len({family.name for family in families}) == len(families)
        [requests] = [family for family in families if family.name == "quartet_requests"]
        return {sample.labels["deployable"] for sample in requests.samples}

    client.post("/v1/phq9/echo")
    assert sources("/metrics") == {"gateway", "phq9", "summarizer", "trainer"}
    assert sources("/metrics/phq9") == {"phq9"}
    assert sources("/metrics/gateway") == {"gateway"}
