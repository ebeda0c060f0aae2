"""Checks on a job before it is queued."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from core.errors import FieldError, Problem
from trainer.execution.process import TaskProcess
from trainer.execution.tasks import Task
from trainer.execution.workspace import Workspace
from trainer.recipes.base import RecipeOptions
from trainer.recipes.rows import Rows
from trainer.settings import TrainerSettings
from trainer.spec import JobSpec

# A process can be killed for a reason that has nothing to do with the data.
CHECK_ATTEMPTS = 2


def check_data(spec: JobSpec, settings: TrainerSettings) -> Rows | None:
    """Read and split the data in a child process, whose memory is given back afterwards."""
    workspace, process = Workspace(settings, spec.id), TaskProcess(settings)
    try:
        for _ in range(CHECK_ATTEMPTS):
            workspace.open(2 * settings.check_seconds)
            outcome = process.run(Task(job=spec, step="check"), lambda _: None, lambda: True)
            if outcome is None or outcome.status != "lost":
                break
    finally:
        process.close()
        workspace.close()
    if outcome is not None and (problem := outcome.problem) is not None:
        if problem.code == "disk_full":
            outcome.raise_problem()
        problem.status = problem.status if problem.status < 500 else 422
        if not any(error.pointer.startswith("/options") for error in problem.errors):
            details = [error.detail for error in problem.errors] or [problem.detail]
            problem.errors = [FieldError(pointer="/dataset", detail=each) for each in details]
        outcome.raise_problem()
    return outcome.rows if outcome else None


def check_remote_deadline(spec: JobSpec, settings: TrainerSettings) -> None:
    if spec.trial_seconds > settings.trial_seconds:
        detail = f"trial_seconds: this server allows at most {settings.trial_seconds:g}."
        raise Problem(422, "invalid_request", detail, "/trial_seconds")


def check_remote_options(options: RecipeOptions, settings: TrainerSettings) -> None:
    """A caller of the API names no path on the server, and only backbones that are allowed."""
    for name, given in options.model_dump(exclude_defaults=True).items():
        for key, value in _leaves(name, given):
            if key.endswith("backbone"):
                if value is not None and str(value) not in settings.backbones:
                    detail = f"options/{name}: not the recipe's default or in QUARTET_BACKBONES."
                    raise Problem(422, "backbone_not_allowed", detail, f"/options/{name}")
            elif isinstance(value, PurePath):
                detail = f"options/{name}: a path can be given only on the command line."
                raise Problem(422, "path_not_allowed", detail, f"/options/{name}")


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _leaves(key if key.endswith("backbone") else str(inner_key), inner)
    elif isinstance(value, list | tuple | set | frozenset):
        for inner in value:
            yield from _leaves(key, inner)
    else:
        yield key, value
