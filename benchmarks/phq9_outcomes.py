"""`quartet outcomes` on made-up visits, beside a pandas script that gives only the four counts."""

import json
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks._commands import best_run
from benchmarks.harness import print_table
from benchmarks.harness.stack import QUARTET

FORMS_A_PATIENT = 5


@click.command(help=__doc__)
@click.option("--forms", multiple=True, default=(100_000, 1_000_000), show_default=True)
def main(forms: tuple[int, ...]) -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (
            Path(folder, name) for name in ("in.csv", "ours.json", "theirs.json")
        )
        for size in forms:
            write_visits(source, size)
            for output in (ours, ours.with_suffix(".html")):
                run = best_run([*QUARTET, "outcomes", source, "-o", output])
                results.append((size, f"Quartet, {output.suffix[1:].upper()}", *run))
            script = [sys.executable, "-m", "benchmarks.phq9_outcomes_peer", source, theirs]
            results.append((size, "pandas, the counts alone", *best_run(script)))
            if not json.loads(theirs.read_bytes()).items() <= json.loads(ours.read_bytes()).items():
                raise click.ClickException("The two disagree on the counts.")
    columns = ("Forms", "Program", "Seconds", "CPU seconds", "Peak MB")
    print_table(f"Outcomes, at {FORMS_A_PATIENT} forms a patient", columns, results)


def write_visits(path: Path, size: int) -> None:
    rng = np.random.default_rng(0)
    patients = rng.integers(0, size // FORMS_A_PATIENT, size)
    answers = rng.binomial(3, rng.beta(2, 3, (size, 1)), (size, 9))
    frame = pd.DataFrame(answers, columns=[f"phq9_{item}" for item in range(1, 10)])
    frame["patient"] = [f"p{patient}" for patient in patients]
    frame["date"] = np.datetime64("2023-01-01") + rng.integers(0, 730, size)
    frame["clinician"] = patients % 200
    frame.to_csv(path, index=False)


if __name__ == "__main__":
    main()
