"""`quartet inspect`."""

import json
from pathlib import Path

import click

from core.catalog import SERVICES
from quartet.connection import connect, url_option


@click.command("inspect")
@click.argument("service", type=click.Choice([*SERVICES, "training"]))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--sheet", help="A workbook's sheet. [default: the best fit]")
@click.option("--encoding", help="Such as windows-1251. [default: UTF-8, or else Windows-1252]")
@url_option
def command(service: str, file: Path, url: str | None, **options: str | None) -> None:
    """List a file's sheets and columns as JSON, with those that a service would read."""
    given = {name: value for name, value in options.items() if value}
    with connect(url) as client:
        outline = getattr(client, service.replace("-", "_")).inspect(file, **given)
    click.echo(json.dumps(outline, indent=2))
