import random
import re

import pytest

from benchmarks.harness import Call
from benchmarks.harness.samples import samples
from core.catalog import SERVICES
from core.settings import MIB
from gateway.forwarding.exchange import MOST_IN_FLIGHT
from tests.faults.traffic import scored_form, send_all

pytestmark = pytest.mark.hub

ESTIMATE_QUEUE = 512


def answered_alone(stack):
    """Each model's small JSON call, with the reply it gets when nothing else is running."""
    return [
        (sample.call, sample.call.send(stack.client).raise_for_status().json())
        for sample in samples(stack.document)
        if sample.call.content_type == "application/json"
        and not (sample.is_large or sample.generates or "fhir" in sample.call.path)
    ]


def test_a_hundred_thousand_mixed_requests_are_right_and_leave_memory_flat(stack):
    chance = random.Random(1)
    models = answered_alone(stack)
    refused = [
        (Call.json("/v1/phq9/score", {"answers": [4] * 9}), {"status": 422}),
        (Call("/v1/battery/predict", b"{"), {"status": 400}),
        (Call.json("/v1/summarizer/summarize", {}), {"status": 422}),
        (Call("/v1/nothing"), {"status": 404}),
    ]

    def mixed(count):
        for number in range(count):
            others = models if number % 80 == 0 else refused if number % 20 == 1 else None
            yield chance.choice(others) if others else scored_form(chance)

    def memory():
        return {name: stack.find(name).memory_info().rss / MIB for name in ("gateway", *SERVICES)}

    statuses = send_all(stack.url, mixed(20_000), connections=32)
    warm = memory()
    statuses += send_all(stack.url, mixed(80_000), connections=32)
    assert (set(statuses), statuses.total()) == ({200, 400, 404, 422}, 100_000)
    assert all(size - warm[name] < 15 for name, size in memory().items()), (warm, memory())


def test_a_burst_of_ten_times_capacity_is_shed_and_leaves_nothing_behind(stack):
    [case] = [one for one in answered_alone(stack) if one[0].path.endswith("/estimate")]
    burst = 10 * ESTIMATE_QUEUE
    service = stack.find("phq9")

    def resume_once_the_rest_are_refused(statuses):
        if statuses.total() == burst - MOST_IN_FLIGHT:
            service.resume()

    service.suspend()  # However fast the machine, the whole burst is then waiting at once.
    try:
        statuses = send_all(stack.url, [case] * burst, burst, resume_once_the_rest_are_refused)
    finally:
        service.resume()
    assert set(statuses) == {200, 503}
    assert send_all(stack.url, [case] * 200, connections=32) == {200: 200}
    depths = re.findall(r"^quartet_queue_depth\S+ (.+)$", stack.client.get("/metrics").text, re.M)
    assert set(depths) == {"0.0"}
