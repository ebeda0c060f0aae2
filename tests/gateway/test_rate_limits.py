import asyncio
import signal
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Problem
from gateway import rate_limits
from tests.gateway.servers import gateway, new_key, refusal
from tests.support.processes import free_port, redis_server, wait_for

ECHO = "/v1/phq9/echo"


def statuses(clients, headers, count):
    calls = (clients[n % len(clients)].post(ECHO, headers=headers) for n in range(count))
    return Counter(response.status_code for response in calls)


@pytest.fixture(autouse=True)
def patient_with_redis(monkeypatch):
    monkeypatch.setattr(rate_limits, "REDIS_SECONDS", 3)
    monkeypatch.setattr(rate_limits, "REDIS_RETRY_SECONDS", 1)


def test_each_key_has_its_own_limit(client):
    (_, small), (_, other) = (new_key(client, rate_limit_per_minute=3) for _ in range(2))
    assert statuses([client], small, 5) == {200: 3, 429: 2}
    refused = client.post(ECHO, headers=small)
    assert refusal(refused) == (429, "rate_limited")
    assert 1 <= int(refused.headers["retry-after"]) <= 60
    assert client.post(ECHO, headers=other).status_code == 200


def test_waiting_as_told_is_enough(client, monkeypatch):
    monkeypatch.setattr(rate_limits, "WINDOW_SECONDS", 1)
    _, headers = new_key(client, rate_limit_per_minute=1)
    wait = wait_for(lambda: client.post(ECHO, headers=headers).headers.get("retry-after"))
    time.sleep(int(wait))
    assert client.post(ECHO, headers=headers).status_code == 200


def test_replicas_share_a_limit_and_outlive_redis(tmp_path, upstreams):
    port = free_port()
    settings = {"redis_url": f"redis://127.0.0.1:{port}"}
    with (
        gateway(tmp_path, upstreams, **settings) as one,
        gateway(tmp_path, upstreams, **settings) as other,
    ):

        def admitted():
            counts = statuses([one, other], new_key(one, rate_limit_per_minute=4)[1], 12)
            assert set(counts) == {200, 429}
            return counts[200]

        with redis_server(port):
            assert admitted() == 4
        assert admitted() == 8
        assert one.post(ECHO, headers={"Authorization": "Bearer wrong"}).status_code == 401
        with redis_server(port) as redis:
            wait_for(lambda: admitted() == 4)
            redis.send_signal(signal.SIGSTOP)
            assert one.post(ECHO, headers=new_key(one)[1]).status_code == 200
            redis.send_signal(signal.SIGCONT)


class Tally:
    def __init__(self):
        self.total = 0

    async def add(self, name, amount):
        await asyncio.sleep(0)
        self.total += amount
        return self.total, 60


@given(limit=st.integers(1, 400), loads=st.lists(st.integers(0, 300), min_size=1, max_size=3))
def test_leases_never_pass_the_limit_and_waste_little(limit, loads):
    async def admit():
        tally = Tally()
        replicas = [(rate_limits.RateLimiter(tally), load) for load in loads]
        calls = [one.spend("key", limit) for one, load in replicas for _ in range(load)]
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        assert all(outcome is None or isinstance(outcome, Problem) for outcome in outcomes)
        return outcomes.count(None)

    unspent = (len(loads) - 1) * limit * rate_limits.LEASE_SHARE
    assert min(sum(loads), limit - unspent) <= asyncio.run(admit()) <= limit
