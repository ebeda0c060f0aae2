"""A job's tasks, as one process carries them out. The local pool and Celery both end up here."""

import contextlib
import logging
import math
import statistics
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from core.disk import DiskFull, disk_full
from core.errors import Problem
from core.refusal import Refusal
from core.settings import Settings
from core.store import ModelStore
from trainer.execution.tasks import Event, Task, TaskOutcome
from trainer.execution.workspace import Workspace, fingerprint
from trainer.publishing.winner import publish_winner
from trainer.recipes.base import Context
from trainer.recipes.registry import AnyRecipe
from trainer.recipes.rows import Rows
from trainer.spec import JobSpec

log = logging.getLogger(__name__)


class Steps:
    """Keeps the job's data in memory from one task to the next."""

    def __init__(self, job: JobSpec, settings: Settings, send: Callable[[Event], None]) -> None:
        self._job = job
        self._send = send
        self._workspace = Workspace(settings, job.id)
        self._task_id = ""
        self._began = 0.0

    def run(self, task: Task) -> TaskOutcome:
        """Failures come back as values."""
        if (saved := self._workspace.saved(task)) is not None:
            return saved
        self._task_id = task.id
        self._began = time.monotonic()
        try:
            outcome = self._perform(task)
        except Problem as problem:
            outcome = TaskOutcome(status="failed", problem=problem.document())
        except Refusal as refusal:
            outcome = TaskOutcome.failed(f"{task.step}_failed", str(refusal))
        except Exception as error:
            outcome = _unexpected(task, error)
        outcome.seconds = time.monotonic() - self._began
        if outcome.problem is None or outcome.problem.code != "disk_full":
            with contextlib.suppress(DiskFull):  # Only a crash would need the saved outcome.
                self._workspace.save(task, outcome)
        return outcome

    def _perform(self, task: Task) -> TaskOutcome:
        match task.step:
            case "check":
                _ = self._parts
            case "prepare":
                _ = self._prepared
            case "trial":
                return self._trial(task, self._prepared)
            case "release":
                return self._release(task)
        return TaskOutcome(status="complete", rows=self._rows)

    def _trial(self, task: Task, prepared: Any) -> TaskOutcome:
        self._send(Event(task=task.id, timed=True))
        self._began = time.monotonic()
        losses: list[float] = []
        for loss in self._recipe.trial(prepared, dict(task.params), self._context):
            if not math.isfinite(loss):
                return TaskOutcome.failed(
                    "trial_failed", "The trial's loss was not a finite number."
                )
            losses.append(float(loss))
            fold = len(losses) - 1
            if fold < len(task.cutoffs) and statistics.fmean(losses) > task.cutoffs[fold]:
                return TaskOutcome(status="pruned", losses=losses)
        if not losses:
            return TaskOutcome.failed("trial_failed", "The trial gave no loss.")
        return TaskOutcome(status="complete", losses=losses)

    def _release(self, task: Task) -> TaskOutcome:
        vars(self).pop("_prepared", None)  # The refit may need its memory.
        release = publish_winner(
            self._job,
            self._recipe,
            self._parts,
            task.params,
            task.trials,
            data_fingerprint=fingerprint(self._files),
            context=self._context,
            store=ModelStore(self._workspace.storage),
        )
        return TaskOutcome(status="complete", rows=self._rows, release=release)

    @property
    def _rows(self) -> Rows | None:
        return self._recipe.rows if self._recipe.rows.read else None

    @cached_property
    def _recipe(self) -> AnyRecipe:
        return self._job.build_recipe()

    @cached_property
    def _files(self) -> list[Path]:
        return [self._workspace.fetch(file) for file in self._job.data]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        self._recipe.rows = Rows()  # A read that failed may have counted some.
        development, held_out = self._recipe.split(self._recipe.read(self._files), self._job.seed)
        return development, held_out

    @cached_property
    def _prepared(self) -> Any:
        return self._recipe.prepare(self._parts[0], self._context)

    @cached_property
    def _context(self) -> Context:
        scratch = self._job.scratch or self._workspace.local / "recipe"
        scratch.mkdir(parents=True, exist_ok=True)
        return Context(
            self._job.seed,
            scratch,
            say=lambda message: self._send(Event(task=self._task_id, message=message)),
            share=self._workspace.share,
        )


def _unexpected(task: Task, error: Exception) -> TaskOutcome:
    if problem := disk_full(error, f"the job's files in $QUARTET_HOME/scratch/{task.job.id}"):
        return TaskOutcome(status="failed", problem=problem.document())
    log.error("%s failed", task.id, exc_info=error)
    # The message can quote data or name a path, so the job does not get it.
    detail = f"The {task.step} step raised {type(error).__name__}; the log says where."
    return TaskOutcome.failed(f"{task.step}_failed", detail)
