"""`quartet predict phq9` beside a pandas script that scores the same file, start to finish."""

import os
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks._commands import best_run
from benchmarks.harness import print_table, running_stack
from benchmarks.harness.stack import QUARTET

ITEMS = [f"phq9_{item}" for item in range(1, 10)]


@click.command(help=__doc__)
@click.option("--rows", multiple=True, default=(200_000, 2_000_000), show_default=True)
@click.option("--repeats", default=3, show_default=True, help="The fastest run counts.")
def main(rows: tuple[int, ...], repeats: int) -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder, running_stack("phq9") as stack:
        source, ours, theirs = (Path(folder, f"{name}.csv") for name in ("in", "ours", "theirs"))
        key = stack.headers["Authorization"].removeprefix("Bearer ")
        env = os.environ | {"QUARTET_URL": stack.url, "QUARTET_API_KEY": key}
        servers = [stack.processes()[name] for name in ("gateway", "phq9")]
        for size in rows:
            answers = np.random.default_rng(0).integers(0, 4, (size, len(ITEMS)))
            ids = pd.Index([f"p{n}" for n in range(size)], name="id")
            pd.DataFrame(answers, ids, ITEMS).to_csv(source)
            predict = [*QUARTET, "predict", "phq9", source, "-o", ours]
            script = [sys.executable, "-m", "benchmarks.phq9_batch_peer", source, theirs]
            quartet, pandas = best_run(predict, repeats, env, servers), best_run(script, repeats)
            scores = (pd.read_csv(path, usecols=["total", "severity"]) for path in (ours, theirs))
            pd.testing.assert_frame_equal(*scores)
            results += [(size, "Quartet", *quartet), (size, "pandas", *pandas)]
    columns = ("Rows", "Program", "Seconds", "CPU seconds", "Largest process, MB")
    print_table("Scoring a CSV file into another", columns, results)


if __name__ == "__main__":
    main()
