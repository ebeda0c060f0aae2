"""A route's sample request, sent by the Python client and by the `quartet` command."""

import json
import statistics
import time
from pathlib import Path

from benchmarks._commands import best_run
from benchmarks.harness import Stack
from benchmarks.harness.samples import Sample
from benchmarks.harness.stack import QUARTET
from quartet import Client

_CLIENT_SECONDS = 0.5


def client_seconds(stack: Stack, sample: Sample, folder: Path) -> float:
    """The median of the calls that fit in half a second, or of two."""
    service, route = sample.call.path.split("/")[2:]
    if upload := sample.upload:
        arguments, fields = [_written(folder / upload.name, upload.content)], upload.fields
    elif route == "fhir":
        arguments, fields = [json.loads(sample.call.body)], {}
    else:
        arguments, fields = [], json.loads(sample.call.body)
    times: list[float] = []
    with Client(stack.url, stack.env["QUARTET_API_KEY"]) as client:
        method = getattr(getattr(client, service.replace("-", "_")), route)
        while len(times) < 2 or sum(times) < _CLIENT_SECONDS:
            started = time.perf_counter()
            list(method(*arguments, **fields))  # A batch is sent only once it is iterated.
            times.append(time.perf_counter() - started)
    return statistics.median(times)


def command_seconds(stack: Stack, sample: Sample, folder: Path) -> float | None:
    """From its start to its exit. None if no command does this route's work."""
    arguments = _arguments(sample, folder)
    return best_run([*QUARTET, *arguments], env=stack.env).seconds if arguments else None


def _arguments(sample: Sample, folder: Path) -> list[object]:
    service, route = sample.call.path.split("/")[2:]
    if route == "check" and not sample.is_large:  # It would exit with 1 on the made-up long text.
        texts = json.loads(sample.call.body).items()
        return ["check", *(_written(folder / name, text.encode()) for name, text in texts)]
    if not (upload := sample.upload):
        return []
    file = _written(folder / upload.name, upload.content)
    if route == "batch":
        options = (f"--option={name}={value}" for name, value in upload.fields.items())
        return ["predict", service, file, "-o", folder / "results.csv", *options]
    if route == "evaluate":
        return [route, service, file, "--method", upload.fields["methods"]]
    return [route, service, file] if route == "inspect" else [route, file]


def _written(path: Path, content: bytes) -> Path:
    path.write_bytes(content)
    return path
