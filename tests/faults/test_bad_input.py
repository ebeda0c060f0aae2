import copy
import gzip
import io
import json
import re
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.harness import Call
from benchmarks.harness.samples import EXAMPLES, samples
from core.settings import MIB
from tests.faults.traffic import head
from tests.gateway.servers import new_key, refusal
from tests.support.processes import wait_for

pytestmark = pytest.mark.hub

MAIN_FIELDS = {
    "/v1/phq9/score": "answers",
    "/v1/phq9/estimate": "answers",
    "/v1/phq9/next": "answers",
    "/v1/phq9/fhir": "item",
    "/v1/depression-text/classify": "texts",
    "/v1/summarizer/summarize": "text",
    "/v1/summarizer/check": "summary",
    "/v1/battery/predict": "cycles",
}
BAD_VALUES = {
    "deep lists": "[" * 10_000 + "]" * 10_000,
    "deep objects": '{"item":' * 10_000 + "1" + "}" * 10_000,
    "NaN": "[NaN, 0, 0, 0, 0, 0, 0, 0, 0]",
    "infinity": "1e999",
    "a huge number": "9" * 5000,
    "a lone surrogate": '"a \\ud800 b"',
    "a lone surrogate in a list": '["a \\ud800 b"]',
    "an empty list": "[]",
    "whitespace": '" \\n\\t "',
    "null": "null",
    "cut short": "[1,",
}


def upload_paths(stack):
    return sorted({one.call.path for one in samples(stack.document)} - set(MAIN_FIELDS))


@pytest.mark.parametrize("path", MAIN_FIELDS)
def test_a_bad_value_gets_a_4xx_that_points_at_it(stack, path):
    good = next(
        json.loads(one.call.body) for one in samples(stack.document) if one.call.path == path
    )
    template = json.dumps(good | {MAIN_FIELDS[path]: "HERE"})
    for name, value in BAD_VALUES.items():
        response = Call(path, template.replace('"HERE"', value).encode()).send(stack.client)
        assert refusal(response)[0] in (400, 413, 422), name
        assert response.json()["errors"], name
    for body in (b"", b"\xff\xfe{", b"[]"):
        assert refusal(Call(path, body).send(stack.client))[0] in (400, 422), body
    assert Call.json(path, good).send(stack.client).status_code == 200


def test_a_chunked_body_past_the_limit_is_refused(stack):
    response = stack.client.post("/v1/phq9/score", content=(b" " * MIB for _ in range(17)))
    assert refusal(response) == (413, "body_too_large")


def test_a_trickled_body_is_cut_off(stack):
    with socket.create_connection(("127.0.0.1", stack.client.base_url.port), timeout=1) as caller:
        caller.sendall(head(Call("/v1/phq9/score"), 1000))

        def trickle():
            try:
                return caller.recv(100)
            except TimeoutError:
                caller.sendall(b" ")

        assert wait_for(trickle).startswith(b"HTTP/1.1 408")


def test_files_that_inflate_past_their_limit_are_refused(stack):
    member = gzip.compress(b" " * 16 * MIB)
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.xml", "<workbook/>")
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(65):
                sheet.write(b" " * 16 * MIB)
    for path in upload_paths(stack):
        assert (
            refusal(Call.upload(path, "a.xlsx", workbook.getvalue()).send(stack.client))[0] == 413
        )
    packed = Call.upload("/v1/phq9/batch", "a.csv.gz", member * 600)
    assert refusal(packed.send(stack.client))[0] == 413


def test_broken_uploads_get_a_4xx(stack):
    for path in [*upload_paths(stack), "/v1/training/datasets"]:
        whole = Call.upload(path, "a.csv", b"a,b\n1,2\n")
        for call in (
            Call.upload(path, "a.csv", b""),
            whole._replace(body=b"no boundary here"),
            whole._replace(content_type="multipart/form-data"),
            Call.json(path, {"file": "a.csv"}),
        ):
            assert refusal(call.send(stack.client))[0] in (400, 415, 422), call


def test_work_for_callers_who_left_is_dropped(stack):
    article = (EXAMPLES / "article.txt").read_text()
    body = {"text": article, "method": "abstractive", "stream": True}
    call = Call.json("/v1/summarizer/summarize", body)

    def waiting():
        metrics = stack.client.get("/metrics/summarizer").text
        return sum(map(float, re.findall(r"^quartet_queue_depth\S+ (.+)$", metrics, re.M)))

    def abandoned():
        metrics = stack.client.get("/metrics/summarizer").text
        return sum(map(float, re.findall(r'^quartet_requests_total\S+"499"} (.+)$', metrics, re.M)))

    wait_for(
        lambda: stack.client.get("/readyz/summarizer").json()["models"]["summarizer/bart-en"][
            "version"
        ]
    )
    before = abandoned()
    callers = [  # Ten of one key's requests are written together, and the rest wait.
        socket.create_connection(("127.0.0.1", stack.client.base_url.port)) for _ in range(16)
    ]
    for caller in callers:
        caller.sendall(head(call, len(call.body)) + call.body)
    wait_for(lambda: waiting() >= 3)
    for caller in callers:
        caller.close()
    wait_for(lambda: waiting() == 0 and abandoned() >= before + 3)

    big = next(
        one.call for one in samples(stack.document) if one.is_large and "batch" in one.call.path
    )
    for _ in range(10):  # More than may run at once, so one that stayed would be noticed.
        with socket.create_connection(("127.0.0.1", stack.client.base_url.port)) as caller:
            caller.sendall(head(big, len(big.body)) + big.body)
            caller.recv(100)
    small = Call.upload(big.path, "survey.csv", (EXAMPLES / "survey.csv").read_bytes())
    wait_for(lambda: small.send(stack.client).is_success)


def test_schemathesis_finds_no_500_and_no_reply_outside_its_schema(stack, tmp_path):
    document = copy.deepcopy(stack.document)
    # BART takes seconds for each call, and has the same schema.
    for schema in document["components"]["schemas"].values():
        for field in {"method", "methods"} & set(schema.get("properties", ())):
            if "Request" in schema["title"] or "Form" in schema["title"]:
                del schema["properties"][field]
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "4xx", 503]\n'
    )
    _, headers = new_key(stack.client, scopes=["admin"])
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json"),
            *("--url", stack.url, "--header", f"Authorization: {headers['Authorization']}"),
            *("--checks", f"{checks},response_schema_conformance", "--request-timeout", "120"),
            *("--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "1"),
            *("--suppress-health-check", "all", "--no-shrink"),
            # It would pick real keys from the listing, and revoke those of the other tests.
            *("--exclude-path", "/v1/keys/{key_id}"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
