"""Files in and results out: the table reader, `quartet predict`, and the command's start-up."""

import csv
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import click
import pandas as pd
import psutil
import pyreadstat
import xlsxwriter

from benchmarks.harness import print_table, running_stack
from benchmarks.harness.stack import QUARTET
from core.tables import open_table

COLUMNS = ["id", "age", *(f"phq9_{item}" for item in range(1, 10))]
PANDAS: dict[str, Callable[[Path], object]] = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    "sav": pd.read_spss,
}


def write_survey(path: Path, size: int) -> Path:
    draw = random.Random(0)
    rows = [[f"p{n}", draw.randint(18, 90), *draw.choices(range(4), k=9)] for n in range(size)]
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows])
    elif path.suffix == ".jsonl":
        path.write_text(
            "".join(json.dumps(dict(zip(COLUMNS, r, strict=True))) + "\n" for r in rows)
        )
    elif path.suffix == ".sav":
        pyreadstat.write_sav(pd.DataFrame(rows, columns=COLUMNS), path, row_compress=True)
    else:
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([COLUMNS, *rows]):
                sheet.write_row(number, 0, row)
    return path


def read_rows(path: Path) -> int:
    with open_table(path) as table:
        return sum(1 for _ in table)


def seconds(work: Callable[[Path], object], path: Path) -> float:
    started = time.perf_counter()
    work(path)
    return time.perf_counter() - started


def run_watched(
    arguments: Sequence[str | Path], env: Mapping[str, str], others: Sequence[psutil.Process]
) -> list[float]:
    """The command's seconds, then its peak megabytes and each other process's."""
    started = time.perf_counter()
    with subprocess.Popen([*QUARTET, *arguments], env=env, stdout=subprocess.DEVNULL) as command:
        watched = [psutil.Process(command.pid), *others]
        peaks = [0] * len(watched)
        while command.poll() is None:
            peaks = list(map(max, peaks, (one.memory_info().rss for one in watched)))
            time.sleep(0.01)
    if command.returncode:
        raise click.ClickException(f"quartet {arguments[0]} failed.")
    return [time.perf_counter() - started, *(peak / 1e6 for peak in peaks)]


def predictions(folder: Path, sizes: Sequence[int]) -> Iterator[list[object]]:
    with running_stack("phq9") as stack:
        key = stack.headers["Authorization"].removeprefix("Bearer ")
        env = os.environ | {"QUARTET_URL": stack.url, "QUARTET_API_KEY": key}
        servers = [stack.processes()[name] for name in ("gateway", "phq9")]
        for kind in ("csv", "xlsx"):
            for size in sizes:
                source = folder / f"{size}.{kind}"
                arguments: list[str | Path] = ["predict", "phq9", source, "-o", folder / "out.csv"]
                yield [kind, size, *run_watched(arguments, env, servers)]


@click.command(help=__doc__)
@click.option("--rows", default=100_000, show_default=True, help="Also runs a tenth of this.")
def main(rows: int) -> None:
    sizes = (rows // 10, rows)
    with tempfile.TemporaryDirectory() as scratch:
        readings = []
        for kind, peer in PANDAS.items():
            for size in sizes:
                path = write_survey(Path(scratch, f"{size}.{kind}"), size)
                readings.append([kind, size, seconds(read_rows, path), seconds(peer, path)])
        print_table("Reading 11 columns", ["Format", "Rows", "Quartet, s", "pandas, s"], readings)
        print_table(
            "quartet predict phq9, to CSV",
            ["Input", "Rows", "Seconds", "Command, MB", "Gateway, MB", "Service, MB"],
            predictions(Path(scratch), sizes),
        )
    starts = [run_watched(["--help"], os.environ, [])[0] for _ in range(9)]
    click.echo(f"\nquartet --help: {statistics.median(starts):.2f} s (median of 9)")


if __name__ == "__main__":
    main()
