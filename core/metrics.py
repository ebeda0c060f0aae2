"""Prometheus metrics. Labels hold names that we chose, never anything a caller sent."""

import functools
import json
from collections.abc import Callable

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from core.errors import Problem, internal_error

disable_created_metrics()

REQUESTS = Counter("quartet_requests", "Requests answered.", ["service", "route", "status"])
LATENCY = Histogram(
    "quartet_request_seconds",
    "Time from a request's headers to the end of its reply.",
    ["service", "route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120),
)
QUEUE_DEPTH = Gauge("quartet_queue_depth", "Work waiting, in the queue's own unit.", ["queue"])
BATCH_SIZE = Histogram(
    "quartet_batch_size",
    "Inputs in one run of a model.",
    ["queue"],
    buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256),
)
MODEL_VERSION = Gauge("quartet_model_info", "1 for the version in service.", ["model", "version"])
REFUSALS = Counter(
    "quartet_refusals", "Requests, and items of a batch, that were refused.", ["route", "code"]
)
OUTCOMES = Counter(
    "quartet_outcomes",
    "Answers by the value of one of their fields.",
    ["route", "model_version", "field", "value"],
)


def count_answer(route: str, answer: object, times: int = 1, version: str | None = None) -> None:
    """Counts a refusal, or what the answer's `outcomes()` gives if it has that method.

    `version` is for an answer that does not name its own model.
    """
    if isinstance(answer, Exception):
        problem = answer if isinstance(answer, Problem) else internal_error()
        _counter(REFUSALS, route, problem.code)(times)
    elif outcomes := getattr(type(answer), "outcomes", None):
        version = vars(answer).get("model_version", version) or ""
        for field, value, own_version in outcomes(answer):
            _counter(OUTCOMES, route, own_version or version, field, value)(times)


@functools.cache
def _counter(counter: Counter, *labels: str | bool | None) -> Callable[[int], None]:
    """`labels()` costs several times what counting does. Values are spelled as in JSON."""
    return counter.labels(*(one if isinstance(one, str) else json.dumps(one) for one in labels)).inc
