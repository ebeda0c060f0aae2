"""`quartet predict`."""

import errno
from collections.abc import Sequence
from pathlib import Path

import click

from core.catalog import SERVICES
from quartet.connection import connect, url_option

_FILE = click.Path(dir_okay=False, path_type=Path)

_FULL = (errno.ENOSPC, errno.EDQUOT)

_OPTIONS_HELP = """\b
Each service's options (/docs describes them):
  all              keep, id_column, sheet, encoding, model_version
  phq9             items, coding, answer_map, question_column, answer_column,
                   scheme
  depression-text  text_column, explain, return_text, crisis_model_version
  summarizer       method, language, max_words, max_sentences, beams,
                   return_text, text_column, focus, title
  battery          nominal_capacity_ah, eol_fraction, eol_relative_to,
                   same_batch, join, chemistry, columns, history
"""


def _read_fields(_: click.Context, __: object, given: tuple[str, ...]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for name, equals, value in (assignment.partition("=") for assignment in given):
        if not equals:
            raise click.BadParameter(f"write {name}=VALUE")
        fields.setdefault(name.replace("-", "_"), []).append(value)
    return fields


@click.command("predict", epilog=_OPTIONS_HELP)
@click.argument("service", type=click.Choice(list(SERVICES)))
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=_FILE,
    help="A .csv, .tsv, .xlsx or .jsonl file. [default: JSON Lines on standard output]",
)
@click.option(
    "--option",
    "fields",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_read_fields,
    help="One of the service's options. Repeat it for more.",
)
@click.option("--plot", type=_FILE, help="Battery: draw the forecasts in a .png, .svg or .pdf.")
@click.option("--restart", is_flag=True, help="Discard what an interrupted run has saved.")
@url_option
def command(
    service: str,
    files: tuple[Path, ...],
    output: Path | None,
    fields: dict[str, list[str]],
    plot: Path | None,
    restart: bool,
    url: str | None,
) -> None:
    """Answer for every row, cell or document of some files, folders or zips.

    A bad row gets its own error and the rest go on. With -o, the same command resumes a run that
    was interrupted. The key is read from QUARTET_API_KEY.
    """
    from core.results.writers import WRITERS
    from quartet.results.run import Run

    _check_target(output, files, [f".{kind}" for kind in WRITERS], "--output")
    _check_target(plot, files, [".png", ".svg", ".pdf"], "--plot")
    if plot and service != "battery":
        raise click.BadParameter("only battery has a plot", param_hint="--plot")
    if "format" in fields:
        raise click.BadParameter("the name given to -o chooses the format", param_hint="--option")
    options = {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
    if plot:
        from quartet.plot import draw_forecasts

        options["history"] = "true"
    with connect(url) as client:
        run = Run(client, service, files, options)
        try:
            overview = run.to_file(output, restart) if output else run.to_standard_output()
        except BrokenPipeError:
            raise  # Click ends quietly, as `| head` expects.
        except OSError as error:
            remedy = " Free some space and run it again." if error.errno in _FULL else ""
            place = error.filename or output or "standard output"
            raise click.ClickException(f"{place}: {error.strerror}.{remedy}") from error
    click.echo(overview.describe(), err=True)
    if plot:
        draw_forecasts(overview.nearest_their_end(), plot)
    if overview.failed == overview.count:
        raise SystemExit(1)


def _check_target(
    path: Path | None, sources: Sequence[Path], suffixes: list[str], option: str
) -> None:
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise click.BadParameter(f"end its name with {', '.join(suffixes)}", param_hint=option)
    if not path.parent.is_dir():
        raise click.BadParameter("its folder does not exist", param_hint=option)
    if path.exists() and any(map(path.samefile, sources)):
        raise click.BadParameter("it would replace the input", param_hint=option)
