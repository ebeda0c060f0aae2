"""The `quartet` command."""

import errno
import importlib
import pkgutil
from typing import Any

import click

from core.refusal import Refusal
from quartet import commands


class _Commands(click.Group):
    """Finds commands by file name, and turns expected failures into one-line messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return [module.name.replace("_", "-") for module in modules if module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from refusal
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"This command needs {error.name}. Install Quartet with its `all` extra."
            ) from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise click.ClickException(
                f"The disk is full, so {error.filename or 'a file'} could not be written. "
                "Free some space and try again."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="quartet")
def main() -> None:
    """Run, call and train Quartet's services."""
