"""`quartet prepare`."""

import click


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
    from trainer.prepare import NotInstalled, prepare
    from trainer.starter_files import find_starters

    if supervised:
        stop_when_parent_ends()
    settings = Settings()
    starters = [starter for service in settings.services for starter in find_starters(service)]
    scratch = settings.make_home() / "preparing"
    failures = prepare(ModelStore.from_settings(settings), starters, scratch, click.echo)
    for error in failures.values():
        if not isinstance(error, Refusal):
            raise error
    if not failures:
        click.echo("All models are prepared.")
    elif "services" in settings.model_fields_set or not all(
        isinstance(error, NotInstalled) for error in failures.values()
    ):
        raise Refusal(f"Not prepared: {', '.join(failures)}.")
    else:  # One service's extra is a whole installation, which no retry would change.
        click.echo("The models that this installation can export are prepared.")
