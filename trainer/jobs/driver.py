"""Takes a claimed job to its end: search, release, and promotion if that is asked and earned."""

import contextlib
from collections.abc import Callable

from core.errors import Problem
from core.store import ModelStore, Pointer
from trainer.execution.pool import LocalPool
from trainer.execution.tasks import Executor, Task
from trainer.execution.workspace import Workspace
from trainer.jobs.ledger import Ledger
from trainer.jobs.progress import Interrupted, Progress
from trainer.jobs.records import Job
from trainer.jobs.search import Search
from trainer.publishing.release import Release
from trainer.settings import TrainerSettings
from trainer.spec import JobSpec

MAX_STARTS_WITHOUT_PROGRESS = 10


def drive(
    job: Job, ledger: Ledger, settings: TrainerSettings, watch: Callable[[Progress], None]
) -> None:
    """`watch` is called about twice a second, and may raise `Interrupted`.

    An unexpected error, such as an unreachable store, leaves the job open to be resumed.
    """
    driver = str(job.driver)
    workspace = Workspace(settings, job.id)
    try:
        release, is_promoted, message = _run(job, ledger, settings, workspace, watch)
        ledger.succeed(
            job.id,
            driver,
            message=message,
            model_version=release.version,
            release=release.model_dump(mode="json"),
            promoted=is_promoted,
        )
    except Problem as problem:
        ledger.fail(job.id, driver, problem)
    except Interrupted:
        ledger.release(job.id, driver)
    finally:
        if not ledger.count_open(Job.id == job.id):
            workspace.close()


def uses_celery(spec: JobSpec, settings: TrainerSettings) -> bool:
    """A job that writes to this machine's folders stays on this machine."""
    return settings.redis_url is not None and spec.starter is None and spec.scratch is None


def _run(
    job: Job,
    ledger: Ledger,
    settings: TrainerSettings,
    workspace: Workspace,
    watch: Callable[[Progress], None],
) -> tuple[Release, bool, str]:
    if job.starts_without_progress > MAX_STARTS_WITHOUT_PROGRESS:
        raise Problem(500, "job_keeps_crashing", "The job was restarted often and got no further.")
    spec = JobSpec.model_validate(job.spec)
    if job.owner is not None:  # The operator may have lowered it since the job was queued.
        spec.trial_seconds = min(spec.trial_seconds, settings.trial_seconds)
    workspace.open()
    executor: Executor
    if uses_celery(spec, settings):
        from trainer.execution.broker import CeleryExecutor

        spec.data = workspace.stage(spec.data)
        executor = CeleryExecutor(settings, job.id)
    else:
        executor = LocalPool(settings)

    with contextlib.closing(executor):
        progress = Progress(job, spec, ledger, watch)
        search = Search(progress, executor)
        params = search.find_winner()
        trials = [trial for _, trial in sorted(progress.trials.items())]
        outcome = search.run_essential(Task(job=spec, step="release", params=params, trials=trials))
    release = Release.model_validate(outcome.release)
    store = ModelStore(workspace.storage)
    if job.owner is not None:
        store.set_owner(release.model, release.version, job.owner)
    progress.save(at_once=True)  # A job cancelled by now must not go live.
    return release, *_promote(spec, release, store)


class _Overtaken(Exception):
    pass


def _promote(spec: JobSpec, release: Release, store: ModelStore) -> tuple[bool, str]:
    assessment = release.assessment
    if not spec.promote:
        return False, f"Published, not live: promotion was not asked for. {assessment.reason}"
    if not assessment.passed:
        return False, f"Published, not live. {assessment.reason}"

    def check(pointer: Pointer | None) -> None:
        # A job that resumes after promoting may find its version rolled back.
        is_undone = pointer is not None and release.version in pointer.ever_live
        if is_undone or (pointer and pointer.version) != assessment.live_version:
            raise _Overtaken

    try:
        store.promote(release.model, release.version, check)
    except _Overtaken:
        return False, "Published, not live: the live version changed while this one was scored."
    return True, f"Live. {assessment.reason}"
