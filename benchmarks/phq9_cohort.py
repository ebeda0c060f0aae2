"""`/cohort` on files of growing size with `/score` meanwhile, and the command beside R's survey."""

import gzip
import json
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import psutil

from benchmarks._commands import best_run
from benchmarks.harness import Stack, data_option, print_table, running_stack
from benchmarks.harness.stack import QUARTET

NHANES = "phq9/nhanes_2005_2018.csv.gz"
DESIGN = {"weight": "WTMEC2YR", "strata": "SDMVSTRA", "cluster": "SDMVPSU"}


@click.command()
@data_option
@click.option("--rows", multiple=True, default=(1_000, 50_000, 500_000), show_default=True)
@click.option("--r-rows", default=500_000, show_default=True, help="For R, which is slow. 0: none.")
def main(data: Path, rows: tuple[int, ...], r_rows: int) -> None:
    header, *people = gzip.decompress((data / NHANES).read_bytes()).splitlines(keepends=True)
    results = []
    with running_stack("phq9") as stack:
        _measure(stack, header + b"".join(people[:1_000]), DESIGN)  # The first one does imports.
        for count in rows:
            file = header + b"".join(random.Random(0).choices(people, k=count))
            results.append((count, "json", *_measure(stack, file, DESIGN)))
        results.append((count, "html", *_measure(stack, file, DESIGN | {"format": "html"})))
    columns = ("Rows", "Format", "Seconds", "Peak MB", "/score median ms", "/score slowest ms")
    print_table("NHANES resampled: weights, strata, clusters and five factors", columns, results)
    if r_rows:
        _beside_r(header + b"".join(random.Random(0).choices(people, k=r_rows)), r_rows)


def _beside_r(file: bytes, rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder, name) for name in ("in.csv", "ours.json", "r.txt"))
        source.write_bytes(file)
        design = [f"--{role}={column}" for role, column in DESIGN.items()]
        quartet = best_run([*QUARTET, "cohort", source, "-o", ours, *design])
        r = best_run(["Rscript", Path(__file__).with_name("phq9_cohort_peer.R"), source, theirs])
        cohort = json.loads(ours.read_bytes())
        ratios = (row["adjusted"] for row in cohort["logistic"]["odds_ratios"])
        figures = [one["estimate"] for one in (cohort["prevalence"], *ratios)]
        np.testing.assert_allclose(figures, np.loadtxt(theirs), rtol=1e-5)
    results = [(rows, "quartet cohort", *quartet), (rows, "R, survey", *r)]
    columns = ("Rows", "Program", "Seconds", "CPU seconds", "Peak MB")
    print_table("Whole commands, with the same prevalence and odds ratios", columns, results)


def _measure(stack: Stack, file: bytes, fields: dict[str, str]) -> tuple[float, ...]:
    service = stack.processes()["phq9"]
    waits, peak = [], 0
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        cohort = thread.submit(
            stack.client.post, "/v1/phq9/cohort", files={"file": file}, data=fields
        )
        while not cohort.done():
            asked = time.perf_counter()
            stack.client.post("/v1/phq9/score", json={"answers": [1] * 9}).raise_for_status()
            waits.append(1000 * (time.perf_counter() - asked))
            with suppress(psutil.NoSuchProcess):
                children = service.children(recursive=True)
                peak = max([peak, *(child.memory_info().rss for child in children)])
            time.sleep(0.02)
    cohort.result().raise_for_status()
    return time.perf_counter() - started, peak / 1e6, statistics.median(waits), max(waits)


if __name__ == "__main__":
    main()
