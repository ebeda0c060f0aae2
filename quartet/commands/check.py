"""`quartet check`."""

import json
from typing import Literal, TextIO

import click

from quartet.connection import connect, url_option

_TEXT = click.File(encoding="utf-8-sig")


@click.command("check")
@click.argument("text", type=_TEXT)
@click.argument("summary", type=_TEXT)
@click.option("--language", type=click.Choice(["en", "id"]), help="[default: detected]")
@url_option
def command(
    text: TextIO, summary: TextIO, language: Literal["en", "id"] | None, url: str | None
) -> None:
    """Say, as JSON, whether a text supports each sentence of a summary.

    Both are UTF-8 text files, or - for standard input. Exits with 1 unless all are supported.
    """
    try:
        given = text.read(), summary.read()
    except UnicodeDecodeError:
        raise click.ClickException("Both files must be plain text, saved as UTF-8.") from None
    with connect(url) as client:
        reply = client.summarizer.check(*given, language=language)
    click.echo(json.dumps(reply, indent=2))
    if not all(sentence["supported"] for sentence in reply["sentences"]):
        raise SystemExit(1)
