"""`quartet worker`."""

import click


@click.command("worker")
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    help="Trials at once. [default: QUARTET_TRIAL_PROCESSES, or one a core, up to 4]",
)
@click.option("--check", is_flag=True, help="Only check that Redis and the store answer.")
def command(concurrency: int | None, check: bool) -> None:
    """Run training tasks from the queue at QUARTET_REDIS_URL.

    A worker keeps nothing. It needs the trainer's store: the same folder, or QUARTET_STORE_URL.
    """
    from core.logs import configure_logging
    from trainer.execution.worker import check_worker, run_worker
    from trainer.settings import TrainerSettings

    settings = TrainerSettings()
    if settings.redis_url is None:
        raise click.UsageError("Set QUARTET_REDIS_URL. Without it, the trainer needs no workers.")
    if check:
        check_worker(settings)
        return
    configure_logging("worker", settings)
    raise SystemExit(run_worker(settings, concurrency or settings.parallel_trials()))
