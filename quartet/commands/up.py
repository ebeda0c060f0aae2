"""`quartet up`."""

import click


@click.command("up")
def command() -> None:
    """Prepare the models and run the whole stack, until Ctrl-C."""
    import asyncio

    from core.settings import Settings
    from quartet.launch.stack import run_stack

    asyncio.run(run_stack(Settings()))
