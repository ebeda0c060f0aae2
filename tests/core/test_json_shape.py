import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Problem
from core.web.json_shape import JsonLimits, read_json_body

TEXTS = st.text('"\\,[]{}a', max_size=6)
DOCUMENTS = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXTS, inner, min_size=1),
    max_leaves=12,
)


def measure(document):
    """Values and depth."""
    if not isinstance(document, list | dict):
        return 1, 0
    inner = document.values() if isinstance(document, dict) else document
    values, depths = zip(*map(measure, inner), strict=True)
    return 1 + sum(values), 1 + max(depths)


def arriving(body, step, limits):
    starts = iter(range(0, len(body), step))

    async def receive():
        end = next(starts) + step
        return {
            "type": "http.request",
            "body": body[end - step : end],
            "more_body": end < len(body),
        }

    return asyncio.run(read_json_body(receive, 0, limits))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(DOCUMENTS, st.sampled_from([1, 2, 3, 7, 10_000]))
def test_the_limits_are_exact_however_the_body_is_cut(document, step):
    body = json.dumps(document).encode()
    values, depth = measure(document)
    assert arriving(body, step, JsonLimits(len(body), values, depth)) == body
    for limits, words in [
        (JsonLimits(len(body) - 1, values, depth), "KiB"),
        (JsonLimits(None, values - 1, depth), "values"),
        (JsonLimits(None, values, depth - 1), "levels"),
    ]:
        with pytest.raises(Problem, match=words):
            arriving(body, step, limits)
