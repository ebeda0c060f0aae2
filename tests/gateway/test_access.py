import http.client
import sqlite3
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from gateway.keyring import TRUST_SECONDS
from gateway.rate_limits import BAD_KEYS_PER_WINDOW
from tests.gateway.servers import SECRET, gateway, new_key, refusal
from tests.support import AUTH, KEY
from tests.support.processes import wait_for

ECHO = "/v1/phq9/echo"


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize("headers", [AUTH, {"X-API-Key": KEY}, {"authorization": f"bearer  {KEY}"}])
def test_a_key_is_accepted_in_either_header(client, headers):
    assert httpx.post(client.base_url.join(ECHO), headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers", [{}, bearer(KEY[:-1]), bearer(KEY + "0"), {"X-API-Key": ""}, bearer(SECRET)]
)
def test_anything_else_is_refused(client, headers):
    response = httpx.post(client.base_url.join(ECHO), headers=headers)
    assert refusal(response) == (401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/readyz/phq9", "/docs", "/openapi.json"])
def test_the_open_routes_need_no_key(client, path):
    assert httpx.get(client.base_url.join(path)).status_code == 200


@pytest.mark.parametrize("scope", ["phq9", "summarizer", "training", "metrics"])
def test_a_scope_opens_its_own_routes_only(client, scope):
    routes = {
        "phq9": ("POST", ECHO),
        "summarizer": ("POST", "/v1/summarizer/echo"),
        "training": ("POST", "/v1/training/echo"),
        "metrics": ("GET", "/metrics"),
        "admin": ("GET", "/v1/keys"),
    }
    _, headers = new_key(client, scopes=[scope])
    statuses = {
        name: client.request(*to, headers=headers).status_code for name, to in routes.items()
    }
    assert statuses == dict.fromkeys(routes, 403) | {scope: 200}


@pytest.mark.parametrize(
    "path",
    [
        "/v1/phq9/../summarizer/echo",
        "/v1/phq9/%2e%2e/summarizer/echo",
        "/v1/phq9%2f..%2fsummarizer/echo",
        "/v1/phq9/..%252fsummarizer/echo",
        "/v1/phq9/../../metrics",
        "/v1/phq9//echo",
        "/v1/phq9/echo%0d%0ax-quartet-scopes:admin",
        "/v1/phq9/echo%0a",
        "/v1/phq9/echo%3fa=b",
        "/v1/phq9\\..\\summarizer/echo",
        "/docs/../v1/summarizer/echo",
        "//v1/summarizer/echo",
    ],
)
def test_a_path_cannot_step_into_another_service(client, stubs, path):
    _, headers = new_key(client, scopes=["phq9"])
    calls = [state.calls for state in stubs.values()]
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port)
    connection.request("POST", path, headers=headers)  # Unlike httpx, it sends the path as it is.
    assert connection.getresponse().status == 404
    connection.close()
    assert [state.calls for state in stubs.values()] == calls


def test_a_service_learns_who_calls_but_not_their_key(client):
    key_id, headers = new_key(client, scopes=["phq9", "training"])
    forged = {"X-Quartet-Scopes": "admin", "X-Quartet-Key-Id": "first", "Cookie": "a=b"}
    seen = client.post(ECHO, headers=headers | forged).json()["headers"]
    assert (seen["x-quartet-key-id"], seen["x-quartet-scopes"]) == (key_id, "phq9,training")
    assert not {"authorization", "cookie"} & set(seen)


def test_a_service_refuses_callers_that_skip_the_gateway(stubs):
    assert httpx.post(stubs["phq9"].url + ECHO, headers=AUTH).status_code == 401


def test_an_expired_key_is_refused(client):
    expiry = datetime.now(UTC) + timedelta(seconds=3)
    _, headers = new_key(client, expires_at=expiry.isoformat())
    wait_for(lambda: client.post(ECHO, headers=headers).status_code != 200)
    assert datetime.now(UTC) >= expiry
    assert refusal(client.post(ECHO, headers=headers)) == (401, "key_expired")


def test_replicas_follow_new_and_revoked_keys(tmp_path, upstreams):
    with gateway(tmp_path, upstreams) as one, gateway(tmp_path, upstreams) as other:
        assert other.post(ECHO).status_code == 200
        key_id, headers = new_key(one)
        assert other.post(ECHO, headers=headers).status_code == 200
        assert one.delete(f"/v1/keys/{key_id}").json()["revoked_at"]
        assert refusal(one.post(ECHO, headers=headers)) == (401, "key_revoked")
        time.sleep(TRUST_SECONDS)
        assert refusal(other.post(ECHO, headers=headers)) == (401, "key_revoked")
    assert TRUST_SECONDS < 5


def test_nobody_is_admitted_while_keys_cannot_be_read(tmp_path, upstreams):
    with gateway(tmp_path, upstreams) as client:
        database = sqlite3.connect(tmp_path / "gateway.db", isolation_level=None)
        database.execute("ALTER TABLE api_keys RENAME TO away")
        assert refusal(client.post(ECHO)) == (503, "keys_unavailable")
        database.execute("ALTER TABLE away RENAME TO api_keys")
        database.close()
        assert client.post(ECHO).status_code == 200


def test_bad_keys_are_throttled_without_locking_out_good_ones(tmp_path, upstreams):
    with gateway(tmp_path, upstreams) as client:
        guesses = [client.post(ECHO, headers=bearer(n)) for n in range(BAD_KEYS_PER_WINDOW + 1)]
        assert {guess.status_code for guess in guesses[:-1]} == {401}
        assert refusal(guesses[-1]) == (429, "too_many_bad_keys")
        assert 1 <= int(guesses[-1].headers["retry-after"]) <= 60
        assert client.post(ECHO).status_code == 200
        assert client.post(ECHO, headers=new_key(client)[1]).status_code == 200


def test_cors_is_closed_unless_an_origin_is_named(client, tmp_path, upstreams):
    def allowed(client, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        preflight = httpx.options(client.base_url.join(ECHO), headers=asking)
        refused = httpx.post(client.base_url.join(ECHO), headers={"Origin": origin})
        return {one.headers.get("access-control-allow-origin") for one in (preflight, refused)}

    assert allowed(client, "https://app.example") == {None}
    with gateway(tmp_path, upstreams, cors_origins="https://app.example/") as opened:
        assert allowed(opened, "https://app.example") == {"https://app.example"}
        assert allowed(opened, "https://other.example") == {None}
