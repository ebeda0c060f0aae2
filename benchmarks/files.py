"""The table reader in each format, beside pandas, and the command's start-up."""

import csv
import json
import random
import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import click
import pandas as pd
import pyreadstat
import xlsxwriter

from benchmarks._commands import best_run
from benchmarks.harness import print_table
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
        return sum(len(block.numbers) for block in table.blocks(range(len(table.columns))))


def seconds(work: Callable[[Path], object], path: Path) -> float:
    """The best of three, as the first of a format loads its library."""
    return min(timeit.repeat(lambda: work(path), "gc.enable()", number=1, repeat=3))


@click.command(help=__doc__)
@click.option(
    "--rows", default=100_000, show_default=True, help="Also runs 100, and a tenth of this."
)
def main(rows: int) -> None:
    sizes = (100, rows // 10, rows)
    with tempfile.TemporaryDirectory() as scratch:
        readings = []
        for kind, peer in PANDAS.items():
            for size in sizes:
                path = write_survey(Path(scratch, f"{size}.{kind}"), size)
                readings.append([kind, size, seconds(read_rows, path), seconds(peer, path)])
        print_table("Reading 11 columns", ["Format", "Rows", "Quartet, s", "pandas, s"], readings)
    starts = [best_run([*QUARTET, "--help"]).seconds for _ in range(9)]
    click.echo(f"\nquartet --help: {statistics.median(starts):.2f} s (median of 9)")


if __name__ == "__main__":
    main()
