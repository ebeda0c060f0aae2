import asyncio

import pytest

from core.caller import Caller, current_caller
from core.errors import Problem
from core.live import LiveModel
from core.pins import SMALLEST_BYTES, Pins
from tests.core.models import NAME, Scale, damage, publish_scale


def factor(live, version=None, key="ana", scope="phq9"):
    async def ask():
        current_caller.set(Caller(key, frozenset({scope})))
        await live.refresh()
        return (await live.get(version)).model.probe(1)

    return asyncio.run(ask())


def test_without_a_version_the_refusal_carries_the_stores_note(store):
    store.set_note(NAME, "Still being prepared.")
    with pytest.raises(Problem, match="Still being prepared") as refusal:
        factor(LiveModel(NAME, Scale))
    assert (refusal.value.status, refusal.value.retry_after) == (503, 5)


def test_it_follows_promotion_and_rollback_and_honours_a_pin(store, tmp_path):
    live = LiveModel(NAME, Scale)
    first = publish_scale(store, tmp_path, 2)
    assert factor(live) == 2
    publish_scale(store, tmp_path, 3)
    assert (factor(live), factor(live, first)) == (3, 2)
    store.rollback(NAME)
    assert factor(live) == 2
    with pytest.raises(Problem, match="no such version"):
        factor(live, "unknown")


def test_a_bad_version_is_never_served_and_a_later_good_one_is(store, tmp_path):
    live = LiveModel(NAME, Scale)
    publish_scale(store, tmp_path, 2)
    assert factor(live) == 2
    damage(store, publish_scale(store, tmp_path, 3))
    assert factor(live) == 2
    publish_scale(store, tmp_path, 4, claimed=40)
    assert factor(live) == 2
    assert "another answer" in live.status().problem
    assert factor(LiveModel(NAME, Scale)) == 2  # After a restart too.
    publish_scale(store, tmp_path, 5)
    assert (factor(live), live.status().problem) == (5, None)


def test_a_version_that_was_never_live_is_pinned_only_by_its_owner_and_admins(store, tmp_path):
    live = LiveModel(NAME, Scale)
    publish_scale(store, tmp_path, 2)
    anas, nobodys = (publish_scale(store, tmp_path, n, promote=False) for n in (3, 4))
    store.set_owner(NAME, anas, "ana")
    assert [factor(live, anas), factor(live, nobodys, "root", "admin")] == [3, 4]
    for version, key in [(anas, "ben"), (anas, ""), (nobodys, "ana"), (nobodys, "")]:
        with pytest.raises(Problem, match="no such version"):  # Though both are loaded by now.
            factor(live, version, key)
    store.promote(NAME, anas)
    store.rollback(NAME)
    assert factor(live, anas, "ben") == 3


def test_all_models_share_one_bounded_cache_of_pins(store, tmp_path, monkeypatch):
    pins, loads = Pins(2 * SMALLEST_BYTES), []
    monkeypatch.setattr("core.live.shared_pins", lambda: pins)
    one, other = (
        LiveModel(NAME, lambda *files: loads.append(1) or Scale(*files), lazy=True)
        for _ in range(2)
    )
    first, second, third, _ = (publish_scale(store, tmp_path, n) for n in (1, 2, 3, 4))
    for _ in range(3):
        assert (factor(one, first), factor(other, second)) == (1, 2)
    assert len(loads) == 2
    with pytest.raises(Problem, match="QUARTET_MAX_PINNED_BYTES") as refusal:
        factor(one, third)
    assert refusal.value.status == 503 and 0 < refusal.value.retry_after <= 30

    monkeypatch.setattr("core.pins.STAY_SECONDS", 0)
    assert (factor(one, third), factor(other, second), len(loads)) == (3, 2, 3)
    assert (factor(one, first), len(loads)) == (1, 4)
    monkeypatch.setattr("core.pins.IDLE_SECONDS", -1)
    pins.drop_idle()
    assert (factor(one, first), len(loads)) == (1, 5)


def test_a_damaged_pointer_is_named_and_a_loaded_version_goes_on(store, tmp_path):
    live = LiveModel(NAME, Scale)
    publish_scale(store, tmp_path, 2)
    assert factor(live) == 2
    store.storage.write(f"models/{NAME}/live.json", b"{")
    assert factor(live) == 2
    assert "live.json" in live.status().problem
    with pytest.raises(Problem, match=r"live\.json.*quartet models promote"):
        factor(LiveModel(NAME, Scale))


def test_a_lazy_model_loads_on_first_use(store, tmp_path):
    loads = []
    live = LiveModel(NAME, lambda *files: loads.append(1) or Scale(*files), lazy=True)
    version = publish_scale(store, tmp_path, 2)
    asyncio.run(live.refresh())
    assert (loads, live.status().version) == ([], version)
    assert (factor(live), loads) == (2, [1])
