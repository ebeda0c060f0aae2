"""What passes between a job's driver and the processes that do its work. All of it is JSON."""

from typing import Literal, Protocol

from pydantic import BaseModel

from core.errors import Problem, ProblemDocument
from trainer.publishing.release import Release, TrialRecord
from trainer.recipes.rows import Rows
from trainer.search import Params
from trainer.spec import JobSpec


class Task(BaseModel):
    job: JobSpec
    step: Literal["check", "prepare", "trial", "release"]
    number: int = 0
    params: Params = {}
    cutoffs: list[float] = []  # A trial stops once its mean loss after a fold is above that fold's.
    trials: list[TrialRecord] = []  # For the release's report.

    @property
    def id(self) -> str:
        return f"{self.job.id}-{self.step}-{self.number}"


class TaskOutcome(BaseModel):
    """`lost` is the one status that another attempt might change."""

    status: Literal["complete", "pruned", "failed", "lost"]
    losses: list[float] = []
    seconds: float = 0
    rows: Rows | None = None
    release: Release | None = None
    problem: ProblemDocument | None = None

    @classmethod
    def failed(cls, code: str, detail: str) -> "TaskOutcome":
        return cls(status="failed", problem=Problem(422, code, detail).document())

    @classmethod
    def lost(cls, detail: str) -> "TaskOutcome":
        return cls(status="lost", problem=Problem(500, "process_lost", detail).document())

    def raise_problem(self) -> None:
        if (found := self.problem) is not None:
            raise Problem(
                found.status, found.code, found.detail, errors=found.errors, extra=found.model_extra
            )


class Event(BaseModel):
    """News of a task: a line of progress, the start of a trial's own time, or its end."""

    task: str
    message: str | None = None
    timed: bool = False
    outcome: TaskOutcome | None = None


class Executor(Protocol):
    def share(self, jobs: int) -> int:
        """How many tasks this job may run at once, while that many jobs are running."""

    def submit(self, task: Task) -> None:
        """Start a task. One that has finished before gives its outcome again, without running."""

    def next_event(self, timeout: float) -> Event | None: ...

    def abandon(self) -> None:
        """Stop the tasks that have not finished."""

    def close(self) -> None:
        """Let go of this side's resources. Work on other machines goes on."""
