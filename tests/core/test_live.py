import asyncio

import pytest

from core.errors import Problem
from core.live import LiveModel
from tests.core.models import NAME, Scale, damage, publish_scale


def factor(live, version=None):
    async def ask():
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


def test_a_lazy_model_loads_on_first_use(store, tmp_path):
    loads = []
    live = LiveModel(NAME, lambda *files: loads.append(1) or Scale(*files), lazy=True)
    version = publish_scale(store, tmp_path, 2)
    asyncio.run(live.refresh())
    assert (loads, live.status().version) == ([], version)
    assert (factor(live), loads) == (2, [1])
