"""The record of jobs and their finished trials: all that is needed to resume one."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import sessionmaker

from core.database import erase_deleted, open_database
from core.errors import Problem
from trainer.jobs.records import FORMAT_VERSION, OPEN_STATES, Job, Row, Trial
from trainer.publishing.release import TrialRecord
from trainer.settings import TrainerSettings
from trainer.spec import JobSpec

_IS_OPEN = Job.state.in_(OPEN_STATES)


class Ledger:
    """Where a method takes `owner`, None sees every key's jobs."""

    def __init__(self, settings: TrainerSettings) -> None:
        self.engine = open_database(settings, "trainer", Row.metadata, FORMAT_VERSION)
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        self._lease_seconds = settings.lease_seconds
        self._jobs_at_once = settings.jobs_at_once

    def add(self, spec: JobSpec, owner: str | None = None, dataset: str | None = None) -> Job:
        job = Job(id=spec.id, owner=owner, dataset=dataset, spec=spec.model_dump(mode="json"))
        with self.sessions.begin() as session:
            session.add(job)
        return job

    def get(self, job_id: str, owner: str | None = None) -> Job:
        if found := self.find(Job.id == job_id, owner=owner):
            return found[0]
        raise Problem(404, "unknown_job", "There is no such job.")

    def find(
        self,
        *conditions: ColumnElement[bool],
        owner: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Sequence[Job]:
        """Newest first."""
        query = select(Job).where(*conditions).order_by(Job.created_at.desc())
        if owner is not None:
            query = query.where(Job.owner == owner)
        with self.sessions() as session:
            return session.scalars(query.limit(limit).offset(offset)).all()

    def count_open(self, condition: ColumnElement[bool]) -> int:
        with self.sessions() as session:
            return session.scalar(select(func.count(Job.id)).where(_IS_OPEN, condition)) or 0

    def claim_next(self, driver: str) -> Job | None:
        """Take a job sent through the API that no living driver holds, if there is room for it.

        Keys take turns. Half of the places are kept for keys with no job running.
        """
        open_jobs = select(Job.id, Job.owner, Job.lease_until).where(
            _IS_OPEN, Job.owner.is_not(None)
        )
        last_ended = select(Job.owner, func.max(Job.finished_at)).group_by(Job.owner)
        with self.sessions() as session:
            jobs = session.execute(open_jobs.order_by(Job.created_at)).all()
            served_at = (
                {owner: at or 0 for owner, at in session.execute(last_ended)} if jobs else {}
            )
        now = time.time()
        running = Counter(job.owner for job in jobs if job.lease_until >= now)
        waiting = [job for job in jobs if job.lease_until < now]
        if not waiting:
            return None
        job = min(waiting, key=lambda job: (running[job.owner], served_at.get(job.owner, 0)))
        places = self._jobs_at_once // 2 if running[job.owner] else self._jobs_at_once
        return self.claim(job.id, driver) if running.total() < places else None

    def claim(self, job_id: str, driver: str) -> Job | None:
        is_claimed = self._update(
            job_id,
            [_IS_OPEN, Job.lease_until < time.time()],
            state="running",
            driver=driver,
            lease_until=time.time() + self._lease_seconds,
            starts_without_progress=Job.starts_without_progress + 1,
        )
        return self.get(job_id) if is_claimed else None

    def renew(self, job_id: str, driver: str, **progress: Any) -> bool:
        """False once the job is cancelled, deleted or held by another driver."""
        until = time.time() + self._lease_seconds
        return self._update(job_id, [_IS_OPEN, Job.driver == driver], lease_until=until, **progress)

    def release(self, job_id: str, driver: str) -> None:
        """Hand a job back on shutdown, for the next driver to take at once."""
        self._update(job_id, [Job.driver == driver], lease_until=0, starts_without_progress=0)

    def succeed(self, job_id: str, driver: str, **result: Any) -> None:
        """This overrides a cancellation that came too late to stop a promotion."""
        self._update(job_id, [Job.driver == driver], **_ended(), state="succeeded", **result)

    def fail(self, job_id: str, driver: str, problem: Problem) -> None:
        error = problem.document().model_dump(mode="json")
        result = {"state": "failed", "message": problem.detail, "error": error}
        self._update(job_id, [_IS_OPEN, Job.driver == driver], **_ended(), **result)

    def cancel(self, job_id: str) -> bool:
        return self._update(job_id, [_IS_OPEN], **_ended(), state="cancelled", message="Cancelled")

    def reopen(self, job_id: str) -> None:
        self._update(
            job_id,
            [Job.state != "succeeded"],
            state="running",
            finished_at=None,
            error=None,
            starts_without_progress=0,
        )

    def delete(self, job_id: str) -> None:
        with self.sessions.begin() as session:
            session.execute(delete(Trial).where(Trial.job == job_id))
            session.execute(delete(Job).where(Job.id == job_id))
        erase_deleted(self.engine)

    def record(self, job_id: str, trial: TrialRecord) -> None:
        with self.sessions.begin() as session:
            session.merge(Trial(job=job_id, number=trial.number, record=trial.model_dump()))

    def trials(self, job_id: str, after: int = 0) -> list[TrialRecord]:
        query = select(Trial.record).where(Trial.job == job_id, Trial.number > after)
        with self.sessions() as session:
            records = session.scalars(query.order_by(Trial.number))
            return [TrialRecord.model_validate(record) for record in records]

    def _update(self, job_id: str, conditions: list[ColumnElement[bool]], **values: Any) -> bool:
        statement = update(Job).where(Job.id == job_id, *conditions).values(**values)
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount == 1


def _ended() -> dict[str, Any]:
    return {"finished_at": time.time(), "lease_until": 0, "seconds_left": None}
