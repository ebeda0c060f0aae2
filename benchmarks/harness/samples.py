"""A small and a large request for every inference route, made from the files in `examples/`."""

import csv
import io
import json
import random
from typing import Any, NamedTuple

from benchmarks.harness.load import Call
from benchmarks.harness.options import CHECKOUT

EXAMPLES = CHECKOUT / "examples"


class Upload(NamedTuple):
    name: str
    content: bytes
    fields: dict[str, str]


class Sample(NamedTuple):
    call: Call
    input: str
    is_large: bool = False
    generates: bool = False
    upload: Upload | None = None


def samples(document: dict[str, Any]) -> list[Sample]:
    """For the routes of the merged OpenAPI `document`, whose examples are the smallest inputs."""

    def example(path: str) -> Call:
        if path not in document["paths"]:
            return Call(path)
        content = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        name = content["schema"]["$ref"].rpartition("/")[2]
        return Call.json(path, document["components"]["schemas"][name]["examples"][0])

    every = [
        *(
            Sample(example(f"/v1/phq9/{route}"), "one form")
            for route in ("score", "fhir", "estimate", "next")
        ),
        *_tables("/v1/phq9/cohort", "survey.csv", copies=100),
        *_tables("/v1/phq9/outcomes", "visits.csv", copies=100),
        *_tables("/v1/phq9/inspect", "survey.csv", copies=100),
        *_tables("/v1/phq9/batch", "survey.csv", copies=100),
        *_posts(),
        *_tables("/v1/depression-text/batch", "labelled_posts.csv", copies=10),
        *_tables("/v1/depression-text/inspect", "labelled_posts.csv", copies=100),
        *_summaries(),
        Sample(example("/v1/battery/predict"), "a short history"),
        Sample(_long_history(2000), "2,000 cycles", is_large=True),
        *_tables("/v1/battery/batch", "fleet.csv", copies=100),
        *_tables("/v1/battery/inspect", "fleet.csv", copies=100),
    ]
    return [sample for sample in every if sample.call.path in document["paths"]]


def _read(name: str) -> str:
    return (EXAMPLES / name).read_text(encoding="utf-8")


def _uploading(path: str, upload: Upload, input: str, is_large: bool) -> Sample:
    call = Call.upload(path, upload.name, upload.content, **upload.fields)
    return Sample(call, input, is_large, upload=upload)


def _tables(path: str, name: str, copies: int) -> list[Sample]:
    header, *rows = _read(name).splitlines()
    # The first column holds an id or a text, which the prefix keeps distinct.
    many = [f"c{copy} {row}" for copy in range(copies) for row in rows]
    return [
        _uploading(
            path,
            Upload(name, "\n".join([header, *lines]).encode(), {}),
            f"{len(lines):,} rows",
            is_large=lines is many,
        )
        for lines in (rows, many)
    ]


def _posts() -> list[Sample]:
    path = "/v1/depression-text/classify"
    posts = [row["text"] for row in csv.DictReader(io.StringIO(_read("labelled_posts.csv")))]
    return [
        Sample(Call.json(path, {"texts": [_read("post.txt")]}), "one post"),
        Sample(Call.json(path, {"texts": posts[:100]}), "100 posts", is_large=True),
    ]


def _summaries() -> list[Sample]:
    path, article = "/v1/summarizer/summarize", _read("article.txt")
    words, shuffler = article.split(), random.Random(0)
    long_text = " ".join(
        f"{' '.join(shuffler.sample(words, 20)).capitalize()}." for _ in range(500)
    )
    size = f"{len(words)} words"

    def table(route: str, count: int) -> Sample:
        rows = ({"text": article, "summary": " ".join(words[:40])} for _ in range(count))
        content = "\n".join(map(json.dumps, rows)).encode()
        method = {"batch": "method", "evaluate": "methods"}.get(route)
        upload = Upload("articles.jsonl", content, {method: "extractive"} if method else {})
        return _uploading(f"/v1/summarizer/{route}", upload, f"{count} articles", count > 5)

    def check(text: str, size: str) -> Sample:
        call = Call.json("/v1/summarizer/check", {"text": text, "summary": _read("summary.txt")})
        return Sample(call, size, is_large=text is long_text)

    return [
        Sample(Call.json(path, {"text": article}), f"extractive, {size}"),
        Sample(Call.json(path, {"text": long_text}), "extractive, 10,000 words", is_large=True),
        *(
            Sample(
                Call.json(path, {"text": article, "method": how}), f"{how}, {size}", generates=True
            )
            for how in ("hybrid", "abstractive")
        ),
        check(article, size),
        check(long_text, "10,000 words"),
        *(table(route, count) for route in ("batch", "evaluate", "inspect") for count in (5, 100)),
    ]


def _long_history(length: int) -> Call:
    noise = random.Random(0)
    cycles = [
        {"cycle": n, "discharge_capacity_ah": round(1.1 - 2e-8 * n * n + noise.gauss(0, 5e-4), 4)}
        for n in range(1, length + 1)
    ]
    return Call.json("/v1/battery/predict", {"nominal_capacity_ah": 1.1, "cycles": cycles})
