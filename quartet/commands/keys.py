"""`quartet keys`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from core.catalog import SERVICES

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from gateway.schemas import Key


@click.group("keys")
def command() -> None:
    """Create, list and revoke API keys.

    Run this where the gateway runs: it opens the gateway's database, and needs no key.
    """


@command.command()
@click.argument("name", default="unnamed")
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    help=f"{', '.join(SERVICES)}, training, metrics or admin. Repeat it. [default: every service]",
)
@click.option(
    "--rate-limit",
    type=click.IntRange(min=0),
    help="Requests a minute, or 0 for no limit. [default: 60000]",
)
@click.option(
    "--days", type=click.FloatRange(0, 36500, min_open=True), help="Days until it expires."
)
def create(name: str, scopes: tuple[str, ...], rate_limit: int | None, days: float | None) -> None:
    """Create a key. It is printed once, alone on standard output."""
    from pydantic import ValidationError

    from core.validation import invalid_request
    from gateway.audit import COMMAND_LINE
    from gateway.keys import KeyStore
    from gateway.schemas import KeyRequest

    fields: dict[str, object] = {"name": name}
    if scopes:
        fields["scopes"] = ",".join(scopes).lower().replace(",", " ").split()
    if rate_limit is not None:
        fields["rate_limit_per_minute"] = rate_limit or None
    if days is not None:
        fields["expires_at"] = datetime.now(UTC) + timedelta(days=days)
    try:
        request = KeyRequest.model_validate(fields)
    except ValidationError as error:
        raise invalid_request(error.errors(), fields) from None
    created = KeyStore(_database()).create(request, COMMAND_LINE)
    click.echo(f"Key {created.id} for {', '.join(created.scopes)} (shown only once):", err=True)
    click.echo(created.key)


@command.command("list")
def list_keys() -> None:
    """List the keys, without their secrets."""
    from rich.console import Console
    from rich.table import Column, Table

    from gateway.keys import KeyStore

    table = Table(Column("Id", no_wrap=True), "Name", "Scopes", "A minute", "State", box=None)
    for key in KeyStore(_database()).by_hash().values():
        limit = str(key.rate_limit_per_minute or "no limit")
        table.add_row(key.id, key.name, ", ".join(key.scopes), limit, _state(key))
    Console(markup=False, emoji=False).print(table)


@command.command()
@click.argument("key_id")
def revoke(key_id: str) -> None:
    """Revoke a key by its id. Every gateway refuses it within three seconds."""
    from gateway.audit import COMMAND_LINE
    from gateway.keys import KeyStore

    key = KeyStore(_database()).revoke(key_id, COMMAND_LINE)
    click.echo(f"Revoked {key.id} ({key.name}).")


@command.command("audit")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
def read_audit_log(limit: int) -> None:
    """Print the audit log's latest entries as JSON Lines."""
    from gateway import audit

    for entry in reversed(audit.read(_database(), limit)):
        click.echo(entry.model_dump_json())


def _database() -> "Engine":
    from core.settings import Settings
    from gateway.records import open_records

    return open_records(Settings())


def _state(key: "Key") -> str:
    if key.revoked_at:
        return "revoked"
    if key.has_expired:
        return "expired"
    return f"until {key.expires_at:%Y-%m-%d}" if key.expires_at else "active"
