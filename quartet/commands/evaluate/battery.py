"""`quartet evaluate battery`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from services.battery_rul.evaluation import Replayed


@click.command("battery")
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--nominal-capacity-ah", type=float, help="For cells whose rows give none.")
@click.option("--eol-fraction", type=float, help="End of life. [default: the model's, 0.8]")
@click.option("--eol-relative-to", type=click.Choice(["nominal", "first"]))
@click.option("--chemistry", help="Such as LFP or NMC.")
@click.option("--columns", multiple=True, metavar="FIELD=HEADER", help="For an unknown header.")
@click.option("--id-column", help="The column that names each cell.")
@click.option("--sheet", help="A workbook's sheet, if not the best fit.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def command(files: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """The error and coverage that your finished cells would have had.

    Each is asked about at 20, 40, 60 and 80% of its life: alone, and with the other cells as its
    references. FILES are read as `quartet predict battery` reads them. The model comes from the
    store, so no server needs to run.
    """
    import asyncio

    from core.live import LiveModel
    from services.battery_rul.evaluation import evaluate_files
    from services.battery_rul.model import MODEL_NAME, load

    loaded = asyncio.run(LiveModel(MODEL_NAME, load).get())
    options = {name: value for name, value in given.items() if value is not None}
    found = evaluate_files(loaded.model, files, options)
    for warning in (*loaded.warnings, *found.warnings):
        click.echo(f"Warning: {''.join(filter(str.isprintable, warning.message))}", err=True)
    as_data = found.model_dump() | {"model_version": loaded.version}
    click.echo(json.dumps(as_data, indent=2) if as_json else _table(found))


def _table(found: "Replayed") -> str:
    lines = [
        f"{found.finished:,} of {found.cells:,} cells reached their end of life and were replayed.",
        "Error and the interval's width are shares of life.",
        f"{'':<18}{'Asked at':>9}{'Asked':>7}{'Answered':>10}{'Error':>7}{'RMSE':>7}"
        f"{'Coverage':>10}{'Width':>7}",
    ]
    for row in found.rows:
        figures = [
            (row.answered, ">10.0%"),
            (row.error, ">7.1%"),
            (row.rmse_cycles, ">7,.0f"),
            (row.coverage, ">10.0%"),
            (row.width, ">7.0%"),
        ]
        shown = ("-".rjust(len(f"{0:{to}}")) if x is None else f"{x:{to}}" for x, to in figures)
        moment = "all" if row.share_of_life is None else f"{row.share_of_life:.0%}"
        lines.append(f"{row.method:<18}{moment:>9}{row.asked:>7,}{''.join(shown)}")
    return "\n".join(lines)
