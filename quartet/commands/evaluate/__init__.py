"""`quartet evaluate`: each file here is one service's command."""

import importlib
import pkgutil

import click

command = click.Group(
    "evaluate",
    [
        importlib.import_module(f"{__name__}.{module.name}").command
        for module in pkgutil.iter_modules(__path__)
    ],
    help="Score the live models on your own data.",
)
