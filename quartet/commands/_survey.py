"""What `quartet cohort` and `quartet outcomes` share. Both run here, with no server."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_FORMATS = {".json": "json", ".html": "html", ".htm": "html", ".docx": "docx", ".xlsx": "xlsx"}
_OPTIONS = (
    click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        help="A .html, .docx, .xlsx or .json file. [default: JSON on standard output]",
    ),
    click.option(
        "--format",
        type=click.Choice(sorted(set(_FORMATS.values()))),
        help="For standard output, or a name with another ending.",
    ),
    click.option(
        "--inspect", is_flag=True, help="Only list the file's sheets, columns and levels."
    ),
    click.option(
        "--items", multiple=True, help="The items' columns: repeated, A,B,C or 'D1 to D9'."
    ),
    click.option(
        "--coding", type=click.Choice(["0-3", "1-4"]), help="How numbers stand for answers."
    ),
    click.option("--answer-map", multiple=True, help="What other words mean, such as 'Often=2'."),
    click.option("--question-column", help="With a row for each item: the column that names it."),
    click.option("--answer-column", help="And the column of its answer."),
    click.option("--sheet", help="A workbook's sheet, if not the best fit."),
    click.option("--encoding", help="The text's encoding, such as gbk, if it is misread."),
    click.option(
        "--missing", type=click.Choice(["complete", "prorate"]), help="[default: complete]"
    ),
    click.option("--subset", multiple=True, help="A condition, such as 'age>=20' or 'site=A,B'."),
)


def survey_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def run(analysis: Any, schema: Any, file: Path, output: Path | None, **choices: Any) -> None:
    """`analysis` is a module with `analyse_file`, `report` and `describe`."""
    from pydantic import ValidationError

    from core.validation import invalid_request
    from services.depression_phq9.documents.formats import encode
    from services.depression_phq9.inspection import inspect_file

    only_inspect = choices.pop("inspect")
    format = choices["format"] = _format(file, output, choices["format"])
    if only_inspect and format != "json":
        raise click.UsageError("--inspect writes only JSON.")
    given = {name: value for name, value in choices.items() if value not in (None, "", ())}
    try:
        options = schema(**given)
    except ValidationError as error:
        raise invalid_request(error.errors(), given) from None

    gc.disable()  # Rows form no cycles, and looking for some slows the reading.
    try:
        result = (inspect_file if only_inspect else analysis.analyse_file)(file, options, file.name)
        content = encode(result, options, analysis.report, format, indent=2)
    finally:
        gc.enable()
    _write(content + b"\n" if format in ("json", "html") else content, output)
    said = [] if only_inspect else [analysis.describe(result)]
    for line in (*said, *(f"Warning: {warning.message}" for warning in result.warnings)):
        # A column's name is a file's text, which must not steer the terminal.
        click.echo("".join(filter(str.isprintable, line.replace("\N{NBSP}", " "))), err=True)


def _format(source: Path, output: Path | None, asked: str | None) -> Any:
    if output is None:
        if asked in ("docx", "xlsx") and sys.stdout.isatty():
            raise click.UsageError(f"Name the file to write, such as -o report.{asked}.")
        return asked or "json"
    implied = _FORMATS.get(output.suffix.lower())
    if output.exists() and output.samefile(source):
        fault = "it would replace the input"
    elif not output.parent.is_dir():
        fault = "its folder does not exist"
    elif output.suffix and not (asked or implied):
        fault = "end its name with .html, .docx, .xlsx or .json, or give --format"
    elif implied in ("docx", "xlsx") and asked not in (None, implied):
        fault = f"its name does not fit --format {asked}"
    else:
        return asked or implied or "json"
    raise click.BadParameter(fault, param_hint="--output")


def _write(content: bytes, output: Path | None) -> None:
    if output is None:
        click.echo(content, nl=False)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise click.FileError(str(output), error.strerror) from None
