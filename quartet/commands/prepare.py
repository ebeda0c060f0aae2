"""`quartet prepare`."""

import click


@click.command("prepare")
@click.option("--supervised", is_flag=True, hidden=True)
def command(supervised: bool) -> None:
    """Download, export and publish the starter models of QUARTET_SERVICES.

    Finished models are skipped. One whose backbone cannot be downloaded is reported and left out.
    """
    from core.settings import Settings
    from core.store import ModelStore
    from quartet.launch.child import stop_when_parent_ends
    from trainer.backbones import BackboneUnavailable
    from trainer.prepare import prepare
    from trainer.starter_files import find_starters

    if supervised:
        stop_when_parent_ends()
    settings = Settings()
    starters = [starter for service in settings.services for starter in find_starters(service)]
    scratch = settings.make_home() / "preparing"
    failures = prepare(ModelStore.from_settings(settings), starters, scratch, click.echo)
    for error in failures.values():
        if not isinstance(error, BackboneUnavailable):
            raise error
    if not failures:
        click.echo("All models are prepared.")
