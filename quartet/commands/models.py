"""`quartet models`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from quartet.audit import audit_log

if TYPE_CHECKING:
    from core.store import ModelStore

METRICS_SHOWN = 3

force_option = click.option(
    "--force",
    is_flag=True,
    help="Go on if a version's job advised against it, or compared it with another version.",
)


def _store() -> "ModelStore":
    from core.store import ModelStore

    return ModelStore.from_settings()


@click.group("models")
def command() -> None:
    """List, promote, roll back, prune and move the versions in the store."""


@command.command("list")
@click.argument("names", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
def list_versions(names: tuple[str, ...], as_json: bool) -> None:
    """Show each model's versions, newest first. A star marks the live one."""
    from pydantic_core import to_json

    from trainer.publishing.versions import describe

    store = _store()
    models = [describe(store, name) for name in names or store.names()]
    if as_json:
        click.echo(to_json({"models": models}, indent=2).decode())
        return
    if not models:
        click.echo("The store is empty. `quartet prepare` adds the starter models.")
    for model in models:
        click.echo(model.name)
        if model.problem:
            click.echo(f"   {model.problem}")
        for each in model.versions:
            metrics = list(each.metrics.items())[:METRICS_SHOWN]
            scores = [f"{name} {value:.4g}" for name, value in metrics]
            origin = f"{each.recipe} (starter)" if each.starter else each.recipe
            click.echo("  ".join([" *" if each.live else "  ", each.version, origin, *scores]))


@command.command()
@click.argument("name")
@click.argument("version")
@force_option
def promote(name: str, version: str, force: bool) -> None:
    """Make a version live, if it loads. Running services switch to it by themselves."""
    from trainer.publishing import versions

    with audit_log() as record:
        overridden = versions.promote(_store(), name, version, force=force)
        record("model_promoted", model=name, version=version, forced=bool(overridden))
    for notice in overridden:
        click.echo(f"Warning: {notice.message}", err=True)
    click.echo(f"{name} {version} is live.")


@command.command()
@click.argument("name")
def rollback(name: str) -> None:
    """Go back to the version that was live before this one."""
    from trainer.publishing import versions

    with audit_log() as record:
        version = versions.rollback(_store(), name)
        record("model_rolled_back", model=name, version=version)
    click.echo(f"{name} {version} is live.")


@command.command()
@click.argument("names", nargs=-1)
@click.option("--keep", type=click.IntRange(0), help="The newest versions to keep. [default: 3]")
@click.option("--dry-run", is_flag=True, help="Only show what would be deleted.")
def prune(names: tuple[str, ...], keep: int | None, dry_run: bool) -> None:
    """Delete old versions. The live one, and the one a rollback goes to, always stay."""
    from trainer.publishing import versions

    store = _store()
    keep = versions.DEFAULT_KEEP if keep is None else keep
    lines = [
        f"{'Would delete' if dry_run else 'Deleted'} {name} {version}"
        for name in names or store.names()
        for version in versions.prune(store, name, keep, dry_run=dry_run)
    ]
    click.echo("\n".join(lines) or "Nothing to delete.")


@command.command("export")
@click.argument("names", nargs=-1)
@click.option("--version", help="Of the one model named. [default: the live one]")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
def export_bundle(names: tuple[str, ...], version: str | None, output: Path) -> None:
    """Write live versions, with their checksums, to one zip file. By default, every model's."""
    from trainer.publishing.archive import export_versions
    from trainer.publishing.versions import describe

    if version is not None and len(names) != 1:
        raise click.UsageError("--version needs exactly one model's name.")
    store = _store()
    chosen = {}
    for name in names or store.names():
        model = describe(store, name)
        if version is None and model.problem:
            raise click.ClickException(model.problem)
        if found := version or model.live:
            chosen[name] = found
        elif names:
            raise click.ClickException(f"{name} has no live version. Name one with --version.")
    if not chosen:
        raise click.ClickException("No model has a live version.")
    export_versions(store, chosen.items(), output)
    for name, found in chosen.items():
        click.echo(f"Exported {name} {found}")


@command.command("import")
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--promote", "go_live", is_flag=True, help="Also make the versions live.")
@force_option
@click.pass_context
def import_bundle(context: click.Context, bundle: Path, go_live: bool, force: bool) -> None:
    """Check an exported file, and add its versions to the store."""
    from core.settings import Settings
    from trainer.publishing.archive import import_versions
    from trainer.publishing.versions import describe

    store = _store()
    for manifest in import_versions(store, bundle, Settings().make_home()):
        click.echo(f"Imported {manifest.name} {manifest.version}")
        if go_live:
            context.invoke(promote, name=manifest.name, version=manifest.version, force=force)
        elif describe(store, manifest.name).live != manifest.version:
            click.echo(f"To serve it: quartet models promote {manifest.name} {manifest.version}")
