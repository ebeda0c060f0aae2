"""Starting, watching and ending jobs."""

import asyncio
import time
from collections.abc import AsyncGenerator

from fastapi import FastAPI
from pydantic import ConfigDict, Field
from starlette.responses import HTMLResponse, Response, StreamingResponse

from core.caller import Caller
from core.errors import Problem
from core.events import EVENT_MEDIA_TYPE, Event, event_response
from core.schemas import Reply
from core.settings import MIB
from core.store import ModelStore
from core.threads import Threads
from core.web.routes import limited
from trainer.api.access import Key, Limit, Offset, report_response, require_admin, viewer
from trainer.execution.workspace import Workspace
from trainer.jobs.datasets import Datasets, data_files
from trainer.jobs.ledger import Ledger
from trainer.jobs.records import OPEN_STATES, Job, State
from trainer.jobs.scheduler import Scheduler
from trainer.jobs.submission import check_data, check_remote_deadline, check_remote_options
from trainer.jobs.views import JobView, TrialView
from trainer.publishing.release import REPORT_FILE
from trainer.publishing.versions import read_document
from trainer.settings import TrainerSettings
from trainer.spec import JobChoices, specify

PATH = "/v1/training/jobs"
POLL_SECONDS = 0.5
KEEP_ALIVE_SECONDS = 10


class JobRequest(JobChoices):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"recipe": "depression-text/tfidf", "dataset": "ID-OF-AN-UPLOAD", "max_trials": 20}
            ]
        }
    )

    dataset: str = Field(pattern=r"^[\w-]{1,64}$", description="The `id` of an upload.")


class JobList(Reply):
    jobs: list[JobView]


class TrialList(Reply):
    trials: list[TrialView]


def add_job_routes(
    app: FastAPI,
    ledger: Ledger,
    datasets: Datasets,
    scheduler: Scheduler,
    settings: TrainerSettings,
) -> None:
    checks = Threads("data-checks", capacity=32, threads=2, spare_threads=2)
    store = ModelStore.from_settings(settings)

    def check_room(caller: Caller) -> None:
        if ledger.count_open(Job.owner == caller.key_id) >= settings.max_open_jobs_per_key:
            detail = f"A key may have {settings.max_open_jobs_per_key} unfinished jobs."
            raise Problem(429, "too_many_jobs", detail, retry_after=60)

    def submit(body: JobRequest, caller: Caller) -> Job:
        check_room(caller)
        spec = specify(body, [], settings)
        check_remote_deadline(spec, settings)
        check_remote_options(spec.build_recipe().options, settings)
        spec.data = data_files(datasets.get(body.dataset, viewer(caller), "/dataset"))
        spec.rows = check_data(spec, settings)
        check_room(caller)  # Again, as the check takes a while.
        job = ledger.add(spec, caller.key_id, body.dataset)
        scheduler.wake()
        return job

    @app.post(PATH, status_code=202, tags=["Training"], summary="Start a job")
    @limited(size=MIB)
    async def start_job(body: JobRequest, caller: Key, response: Response) -> JobView:
        """The data is read and checked before this answers."""
        if body.promote:
            require_admin(caller, "Promoting", "/promote")
        job = await checks.run(submit, body, caller)
        response.headers["Location"] = f"{PATH}/{job.id}"
        return JobView.of(job)

    @app.get(PATH, tags=["Training"], summary="List your jobs, newest first")
    def list_jobs(
        caller: Key, state: State | None = None, limit: Limit = 100, offset: Offset = 0
    ) -> JobList:
        conditions = [Job.state == state] if state else []
        found = ledger.find(*conditions, owner=viewer(caller), limit=limit, offset=offset)
        return JobList(jobs=[JobView.of(job) for job in found])

    @app.get(PATH + "/{id}", tags=["Training"], summary="See how a job is doing")
    def get_job(id: str, caller: Key) -> JobView:
        return JobView.of(ledger.get(id, viewer(caller)))

    @app.get(PATH + "/{id}/trials", tags=["Training"], summary="List a job's finished trials")
    def list_trials(id: str, caller: Key) -> TrialList:
        trials = ledger.trials(ledger.get(id, viewer(caller)).id)
        return TrialList(trials=[TrialView.of(trial) for trial in trials])

    @app.get(
        PATH + "/{id}/events",
        tags=["Training"],
        summary="Watch a job",
        response_class=StreamingResponse,
        responses={200: {"content": {EVENT_MEDIA_TYPE: {}}}},
    )
    async def watch_job(id: str, caller: Key) -> StreamingResponse:
        """Server-sent events: `trial` for each trial, `progress` with the job, and last `done`."""
        return await event_response(_events(ledger, id, viewer(caller)))

    @app.get(
        PATH + "/{id}/report",
        tags=["Training"],
        summary="Get a job's HTML report",
        response_class=HTMLResponse,
    )
    def get_job_report(id: str, caller: Key) -> HTMLResponse:
        job = JobView.of(ledger.get(id, viewer(caller)))
        if job.model is None or job.model_version is None:
            raise Problem(409, "no_report", "Only a job that has succeeded has a report.")
        return report_response(read_document(store, job.model, job.model_version, REPORT_FILE))

    @app.post(PATH + "/{id}/cancel", tags=["Training"], summary="Cancel a job")
    def cancel_job(id: str, caller: Key) -> JobView:
        job = ledger.get(id, viewer(caller))
        if not ledger.cancel(job.id) and job.state != "cancelled":
            raise Problem(409, "job_has_ended", "The job has already ended.")
        Workspace(settings, job.id).close()
        return JobView.of(ledger.get(job.id))

    @app.delete(PATH + "/{id}", status_code=204, tags=["Training"], summary="Delete an ended job")
    def delete_job(id: str, caller: Key) -> None:
        """The version that it published stays."""
        job = ledger.get(id, viewer(caller))
        if job.state in OPEN_STATES:
            raise Problem(409, "job_is_open", "The job has not ended. Cancel it first.")
        Workspace(settings, job.id).close()
        ledger.delete(job.id)


async def _events(ledger: Ledger, job_id: str, owner: str | None) -> AsyncGenerator[Event, None]:
    sent: set[int] = set()
    sent_up_to = 0  # Trials end out of order, so some above this may have been sent too.
    last_view, last_sent_at = None, 0.0
    while True:
        view = JobView.of(await asyncio.to_thread(ledger.get, job_id, owner))
        for trial in await asyncio.to_thread(ledger.trials, job_id, sent_up_to):
            if trial.number not in sent:
                sent.add(trial.number)
                yield "trial", TrialView.of(trial)
        while sent_up_to + 1 in sent:
            sent_up_to += 1
        if view != last_view or time.monotonic() > last_sent_at + KEEP_ALIVE_SECONDS:
            last_view, last_sent_at = view, time.monotonic()
            yield "progress", view
        if view.state not in OPEN_STATES:
            yield "done", view
            return
        await asyncio.sleep(POLL_SECONDS)
