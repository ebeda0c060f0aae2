"""A job as its owner sees it, through the API or the command line."""

import time
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import Field

from core.errors import ProblemDocument
from core.schemas import Reply
from trainer.jobs.records import OPEN_STATES, Job, State
from trainer.publishing.release import Assessment, Release, TrialRecord
from trainer.recipes.rows import Rows
from trainer.search import Params
from trainer.spec import JobSpec


class JobView(Reply):
    id: str
    state: State
    message: str = Field(description="What the job is doing, or how it ended and why.")
    recipe: str
    dataset: str | None = Field(description="Null for a job from the command line.")
    files: list[str]
    owner: str | None = Field(description="A key's id, or null for a job from the command line.")
    rows: Rows | None = Field(description="What was read and dropped, and the labels' counts.")
    options: dict[str, Any]
    optimizer: str
    seed: int
    max_trials: int
    trials_done: int
    best_loss: float | None = Field(description="The lowest validation loss so far.")
    best_params: Params | None
    search_seconds: float
    seconds_left: float | None = Field(description="An estimate for the rest of the search.")
    created_at: datetime
    finished_at: datetime | None
    model: str | None
    model_version: str | None
    metrics: dict[str, float] | None = Field(description="The new version's, on held-out data.")
    assessment: Assessment | None
    promote: bool
    promoted: bool = Field(description="Whether this job made its version live.")
    error: ProblemDocument | None

    @classmethod
    def of(cls, job: Job) -> Self:
        spec = JobSpec.model_validate(job.spec)
        best = TrialRecord.model_validate(job.best) if job.best else None
        release = Release.model_validate(job.release) if job.release else None
        winner = release or best
        return cls(
            id=job.id,
            state=job.state,
            message=_message(job),
            recipe=spec.recipe,
            dataset=job.dataset,
            files=[file.name for file in spec.data],
            owner=job.owner,
            rows=spec.rows,
            warnings=[notice for part in (spec.rows, release) if part for notice in part.warnings],
            options=spec.options,
            optimizer=spec.optimizer,
            seed=spec.seed,
            max_trials=spec.max_trials,
            trials_done=job.trials_done,
            best_loss=best.loss if best else None,
            best_params=winner.params if winner else None,
            search_seconds=round(job.search_seconds, 1),
            seconds_left=None if job.seconds_left is None else round(job.seconds_left),
            created_at=datetime.fromtimestamp(job.created_at, UTC),
            finished_at=datetime.fromtimestamp(job.finished_at, UTC) if job.finished_at else None,
            model=release.model if release else None,
            model_version=job.model_version,
            metrics=release.assessment.candidate.metrics if release else None,
            assessment=release.assessment if release else None,
            promote=spec.promote,
            promoted=job.promoted,
            error=ProblemDocument.model_validate(job.error) if job.error else None,
        )


class TrialView(TrialRecord):
    mean_loss: float | None = Field(serialization_alias="loss", description="Null if it failed.")

    @classmethod
    def of(cls, trial: TrialRecord) -> Self:
        return cls(**dict(trial), mean_loss=trial.loss if trial.losses else None)


def _message(job: Job) -> str:
    if job.owner is None and job.state in OPEN_STATES and 0 < job.lease_until < time.time():
        return f"Its command was stopped. `quartet train --resume {job.id}` continues it."
    return job.message
