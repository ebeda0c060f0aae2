"""`quartet prepare`."""

import importlib

import click

from core.catalog import SERVICES


@click.command("prepare")
@click.option("--supervised", is_flag=True, hidden=True)
def command(supervised: bool) -> None:
    """Download, export and publish the starter models of QUARTET_SERVICES.

    Finished models are skipped. One whose backbone cannot be downloaded is reported and left out,
    and the command then exits with 1.
    """
    from core.refusal import Refusal
    from core.settings import Settings
    from core.store import ModelStore
    from quartet.launch.child import stop_when_parent_ends
    from trainer.prepare import prepare
    from trainer.starter_files import find_starters

    if supervised:
        stop_when_parent_ends()
    settings = Settings()
    services = settings.services
    if "services" not in settings.model_fields_set:
        services = tuple(filter(_is_installed, services)) or services
    starters = [starter for service in services for starter in find_starters(service)]
    scratch = settings.make_home() / "preparing"
    failures = prepare(ModelStore.from_settings(settings), starters, scratch, click.echo)
    for error in failures.values():
        if not isinstance(error, Refusal):
            raise error
    if failures:
        raise Refusal(f"Not prepared: {', '.join(failures)}.")
    click.echo("All models are prepared.")


def _is_installed(service: str) -> bool:
    try:
        importlib.import_module(f"{SERVICES[service].package}.app")
    except ModuleNotFoundError as error:
        click.echo(f"Skipping {service}: its extra is not installed (no {error.name}).")
        return False
    return True
