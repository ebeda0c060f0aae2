"""Results as JSON Lines, CSV, TSV or a workbook, in flat memory."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from core.refusal import Refusal
from quartet.results.journal import encode

# Read twice: a table's columns are known only after the last line.
Lines = Iterable[Mapping[str, Any]]
Cell = str | float | bool | None

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_CHARACTERS = 32_767
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_CURVES = ("forecast", "history")  # Hundreds of numbers, of no use in one cell.
_LAST = ("warnings", "error_code", "error")


def flatten(line: Mapping[str, Any]) -> dict[str, Cell]:
    cells: dict[str, Cell] = {"index": line["index"], "id": line["id"], "row": line["row"]}
    if error := line.get("error"):
        # What a service adds to a refusal, such as `self_harm`, must not be lost.
        standard = {"type", "title", "status", "code", "detail", "errors"}
        content = {name: value for name, value in error.items() if name not in standard}
        content |= {"error_code": error["code"], "error": error["detail"]}
    else:
        content = {name: value for name, value in line["result"].items() if name not in _CURVES}
        content["warnings"] = " ".join(one["message"] for one in content.get("warnings", []))
    return cells | dict(_cells(content))


def _cells(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Cell]]:
    for name, value in content.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield prefix + name, json.dumps(value, ensure_ascii=False) if value else None
        else:
            yield prefix + name, value


def _table(lines: Lines) -> Iterator[list[Cell]]:
    """The header, then the rows."""
    names: dict[str, None] = {}
    refused: dict[str, None] = {}
    for line in lines:
        if "result" in line:  # So that the order doesn't depend on whether the first row failed.
            names |= dict.fromkeys(flatten(line))
        else:
            refused |= dict.fromkeys(flatten(line))
    names |= refused
    parents = {name.rpartition(".")[0] for name in names}
    columns = [name for name in names if name not in parents and name not in _LAST] + [*_LAST]
    yield list(columns)
    for cells in map(flatten, lines):
        yield [cells.get(name) for name in columns]


def _write_json_lines(lines: Lines, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(map(encode, lines))


def _write_delimited(lines: Lines, path: Path, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for cells in _table(lines):
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
                for cell in cells
            )


def _write_workbook(lines: Lines, path: Path) -> None:
    import xlsxwriter

    cut = 0
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Results")
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for row, cells in enumerate(_table(lines)):
            if row == _EXCEL_ROWS:
                raise Refusal("The results have more rows than a workbook can hold. Use .csv.")
            for column, cell in enumerate(cells):
                if not isinstance(cell, str):
                    sheet.write(row, column, cell)
                elif cell:
                    cut += len(cell) >= _EXCEL_CELL_CHARACTERS
                    # XlsxWriter takes a string between <r> and </r> for markup.
                    text = cell[: _EXCEL_CELL_CHARACTERS - 1]
                    sheet.write_string(row, column, f"{text} " if text.endswith("</r>") else text)
    if cut:
        click.echo(f"Warning: {cut} cells were cut to Excel's limit. Use .csv for them.", err=True)


WRITERS: dict[str, Callable[[Lines, Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}


def write(lines: Lines, path: Path) -> None:
    """The file appears whole or not at all."""
    draft = path.with_name(f".{path.name}.writing")
    try:
        WRITERS[path.suffix.lower()](lines, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
