"""`quartet serve`."""

import os

import click

from core.catalog import DEPLOYABLES, GATEWAY


@click.command("serve")
@click.argument("name", type=click.Choice(list(DEPLOYABLES)))
@click.option("--host", help="The address to listen on. [default: QUARTET_HOST, or 127.0.0.1]")
@click.option("--port", type=int, help="[default: QUARTET_PORT, or 8000]")
@click.option("--supervised", is_flag=True, hidden=True)
def command(name: str, host: str | None, port: int | None, supervised: bool) -> None:
    """Run one service, the trainer or the gateway.

    With no internal secret set, a service runs alone, with its own /docs and key.
    """
    # Before numpy loads. Its spare threads would spin after each small product, on others' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from core.server import load_app, serve
    from core.settings import Settings
    from quartet.launch.child import stop_when_parent_ends

    if supervised:
        stop_when_parent_ends()
    settings = Settings()
    host, port = host or settings.host, port or settings.port
    app = load_app(name, settings)
    if name != GATEWAY.name and settings.read_internal_secret() is None:
        click.echo(f"Docs: http://{host}:{port}/docs")
    if key := getattr(app.state, "new_key", None):
        click.echo(f"API key (shown only once): {key}")
    serve(app, host, port)
