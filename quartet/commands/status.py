"""`quartet status`."""

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from quartet.connection import connect, url_option

if TYPE_CHECKING:
    from quartet.client import Client
    from quartet.client.types import ServiceReadiness


@click.command("status")
@url_option
@click.option("--json", "as_json", is_flag=True, help="Print the gateway's report as it is.")
def command(url: str | None, as_json: bool) -> None:
    """Show each service, its models and what is wrong.

    Exits with 1 unless every service can answer and the key, if one is set, works.
    """
    with connect(url, retries=0) as client:
        stack = client.status()
        if as_json:
            click.echo(json.dumps(stack, indent=2))
        else:
            click.echo(f"Quartet at {client.url}\n")
            for name, service in stack["services"].items():
                click.echo("\n".join(_describe(name, service)))
            if os.environ.get("QUARTET_API_KEY"):
                click.echo(f"\nKey: {_describe_key(client)}")
    if not stack["ready"]:
        raise SystemExit(1)


def _describe_key(client: "Client") -> str:
    from quartet.client import ApiError

    try:
        key = client.keys.me()
    except ApiError as error:
        if error.status != 404:
            raise
        return "accepted"  # A service that runs alone checks the key before it looks for a route.
    return f"{key['name']} ({', '.join(key['scopes'])})"


def _describe(name: str, service: "ServiceReadiness") -> Iterator[str]:
    state, colour = ("ready", "green") if service["ready"] else ("not ready", "red")
    if service["replicas"] > 1:
        state += f" ({service['ready_replicas']} of {service['replicas']} replicas)"
    yield f"{name:30}{click.style(state, fg=colour)}"
    problems = [service["problem"]]
    for model, status in service["models"].items():
        yield f"  {model:28}{status['version'] or 'no version'}"
        problems.append(status["problem"])
    for problem in dict.fromkeys(filter(None, problems)):
        yield click.style(f"  {problem}", fg="yellow")
