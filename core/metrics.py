"""Prometheus metrics. Labels hold names that we chose, never anything a caller sent."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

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
