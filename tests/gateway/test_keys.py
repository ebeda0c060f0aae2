import json
import sqlite3

import pytest
from click.testing import CliRunner

from core.refusal import Refusal
from core.settings import Settings
from core.web.access import ensure_own_key, hash_key
from gateway.keys import KeyStore, ensure_first_key
from gateway.records import open_records
from quartet.cli import main
from tests.gateway.servers import gateway, new_key, refusal
from tests.support.processes import wait_for


def stored(secret):
    return KeyStore(open_records(Settings())).by_hash().get(hash_key(secret.encode()))


def keys(*arguments):
    return CliRunner().invoke(main, ["keys", *arguments])


def test_the_first_key_is_generated_once_and_stored_hashed(home, monkeypatch):
    monkeypatch.delenv("QUARTET_API_KEY")
    secret = ensure_first_key()
    assert ensure_first_key() is None
    assert (stored(secret).scopes, stored(secret).rate_limit_per_minute) == (["admin"], None)
    assert not any(secret.encode() in path.read_bytes() for path in home.iterdir())


@pytest.mark.parametrize("is_revoked_first", [False, True])
def test_a_replaced_first_key_never_returns(home, monkeypatch, caplog, is_revoked_first):
    for letter in "aba":
        monkeypatch.setenv("QUARTET_API_KEY", letter * 30)
        assert ensure_first_key() is None
        if is_revoked_first and not stored("b" * 30):
            keys("revoke", "first")
    assert stored("a" * 30).revoked_at
    assert (stored("b" * 30).id, stored("b" * 30).is_working_admin) == ("first", True)
    assert "stays refused" in caplog.text


def test_the_last_admin_key_cannot_revoke_itself(tmp_path, upstreams):
    with gateway(tmp_path, upstreams) as client:
        new_key(client, scopes=["training"])
        assert refusal(client.delete("/v1/keys/first")) == (409, "last_admin_key")
        second, headers = new_key(client, scopes=["admin"])
        assert client.delete("/v1/keys/first").json()["revoked_at"]
        assert client.delete(f"/v1/keys/{second}", headers=headers).status_code == 409
        assert client.get("/v1/keys", headers=headers).is_success


def test_in_a_container_no_key_is_generated(home, monkeypatch, caplog):
    monkeypatch.delenv("QUARTET_API_KEY")
    monkeypatch.setenv("QUARTET_GENERATE_KEY", "false")
    assert ensure_first_key() is None
    assert "quartet keys create --scope admin" in caplog.text
    with pytest.raises(Refusal, match="needs QUARTET_API_KEY"):
        ensure_own_key("battery", Settings())


def test_a_lone_services_replaced_key_never_returns(home, monkeypatch):
    monkeypatch.delenv("QUARTET_API_KEY")
    _, generated = ensure_own_key("battery", Settings())
    chosen, _ = ensure_own_key("battery", Settings(api_key="b" * 30))
    assert ensure_own_key("battery", Settings()) == (chosen, None)
    with pytest.raises(Refusal, match="was replaced"):
        ensure_own_key("battery", Settings(api_key=generated))


@pytest.mark.parametrize("start", [0, 4096, 16384])
def test_a_damaged_database_is_named_with_its_remedy(home, start):
    ensure_first_key()
    with (home / "gateway.db").open("r+b") as file:
        file.seek(start)
        file.write(b"damage" * 600)
    result = keys("list")
    assert result.exit_code == 1
    assert "gateway.db is damaged" in result.stderr and "backup" in result.stderr


def test_a_lesser_key_left_in_the_environment_does_not_become_admin(home, monkeypatch):
    secret = keys("create", "portal", "--scope", "phq9").stdout.strip()
    monkeypatch.setenv("QUARTET_API_KEY", secret)
    ensure_first_key()
    assert stored(secret).scopes == ["phq9"]


def test_a_revoked_first_key_stays_revoked_after_a_restart(home, monkeypatch):
    monkeypatch.setenv("QUARTET_API_KEY", "a" * 30)
    ensure_first_key()
    assert keys("revoke", "first").exit_code == 0
    ensure_first_key()
    assert stored("a" * 30).revoked_at


def test_the_command_manages_the_running_gateways_keys(home, upstreams):
    with gateway(home, upstreams) as client:
        created = keys("create", "[b]lab", "--scope", "phq9,metrics", "--days", "2")
        headers = {"Authorization": f"Bearer {created.stdout.strip()}"}
        own = client.get("/v1/keys/me", headers=headers).json()
        assert (own["scopes"], own["rate_limit_per_minute"]) == (["phq9", "metrics"], 60_000)
        listing = keys("list").stdout
        assert own["id"] in listing and "[b]lab" in listing
        assert created.stdout.strip() not in listing
        keys("revoke", own["id"])
        wait_for(lambda: client.get("/v1/keys/me", headers=headers).status_code == 401)
    actions = [json.loads(line)["action"] for line in keys("audit").stdout.splitlines()]
    assert actions == ["key_created", "key_created", "key_revoked"]


def test_the_command_explains_mistakes(home):
    assert "'phq9'" in keys("create", "--scope", "phq").stderr
    assert "No key has this id" in keys("revoke", "nothing").stderr


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"scopes": ["root"]}, "/scopes/0"),
        ({"scopes": []}, "/scopes"),
        ({"scopes": "admin"}, "/scopes"),
        ({"name": "a\x1b[2J"}, "/name"),
        ({"rate_limit_per_minute": 0}, "/rate_limit_per_minute"),
        ({"expires_at": "2001-01-01T00:00:00Z"}, "/expires_at"),
        ({"expires_at": "9999-12-31T23:59:59-23:00"}, "/expires_at"),
        ({"expires_at": "2099-01-01T00:00:00"}, "/expires_at"),
    ],
)
def test_a_bad_key_request_names_its_field(client, fields, pointer):
    response = client.post("/v1/keys", json={"name": "test"} | fields)
    assert refusal(response) == (422, "invalid_request")
    assert response.json()["errors"][0]["pointer"] == pointer


def test_changes_reach_the_audit_log_and_inference_does_not(tmp_path, upstreams):
    with gateway(tmp_path, upstreams) as client:
        key_id, headers = new_key(client, scopes=["phq9", "training"])
        client.post("/v1/phq9/echo", headers=headers)
        client.post("/v1/training/echo", headers=headers)
        wait_for(lambda: len(client.get("/v1/audit").json()["entries"]) == 3)
        client.delete(f"/v1/keys/{key_id}")
        entries = client.get("/v1/audit", params={"limit": 3}).json()["entries"]
        older = client.get("/v1/audit", params={"before": entries[-1]["id"]}).json()["entries"]
    assert [(entry["actor"], entry["action"]) for entry in entries + older] == [
        ("first", "key_revoked"),
        (key_id, "trainer_request"),
        ("first", "key_created"),
        ("start-up", "key_created"),
    ]
    assert entries[1]["detail"] == {"method": "POST", "path": "/v1/training/echo", "status": 200}


def test_keys_stored_in_format_1_still_open(home):
    home.mkdir()
    database = sqlite3.connect(home / "gateway.db")
    database.executescript(f"""
        CREATE TABLE stored_formats (name PRIMARY KEY, version);
        INSERT INTO stored_formats VALUES ('gateway', 1);
        CREATE TABLE api_keys (id PRIMARY KEY, sha256, name, scopes, rate_limit_per_minute,
                               created_at, expires_at, revoked_at);
        INSERT INTO api_keys
        VALUES ('k', '{hash_key(b"old")}', 'Old', '["phq9"]', 5, 1e9, 4e9, NULL);
    """)
    database.close()
    key = stored("old")
    assert (key.scopes, key.rate_limit_per_minute, key.expires_at.year) == (["phq9"], 5, 2096)
