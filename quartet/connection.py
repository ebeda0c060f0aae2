"""How a command reaches a running Quartet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from quartet.client import Client

url_option = click.option(
    "--url", help="Quartet's address. [default: QUARTET_URL, or this machine at QUARTET_PORT]"
)


@contextmanager
def connect(url: str | None, retries: int = 4) -> Iterator["Client"]:
    """The key comes only from QUARTET_API_KEY, as other users can see a command's arguments."""
    from quartet.client import ApiError, Client, QuartetError, Unreachable

    try:
        with Client(url, retries=retries) as client:
            yield client
    except QuartetError as error:
        remedy = ""
        if isinstance(error, Unreachable):
            remedy = "\nIs `quartet up` running?"
        elif isinstance(error, ApiError) and error.status == 401:
            remedy = "\nPut your key in QUARTET_API_KEY."
        elif isinstance(error, ApiError) and error.code == "unknown_model_version":
            remedy = "\nIf an interrupted run used that version, begin again with --restart."
        raise click.ClickException(f"{error}{remedy}") from error
