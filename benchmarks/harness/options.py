"""Where the benchmarks find things."""

from pathlib import Path

import click

CHECKOUT = Path(__file__).parents[2]
DEFAULT_DATA = Path("../shared/data")

data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=DEFAULT_DATA,
    show_default=True,
    help="The folder of public data sets.",
)
