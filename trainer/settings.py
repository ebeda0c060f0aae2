"""The settings of the trainer and its workers."""

from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from core.cpu import usable_cores
from core.settings import MIB, Settings

# Each process holds the data and a model, so a large machine runs out of memory before cores.
MOST_PROCESSES_BY_DEFAULT = 4


def _split(given: object) -> object:
    if isinstance(given, str):
        return tuple(name.strip() for name in given.split(",") if name.strip())
    return given


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class TrainerSettings(Settings):
    recipe_modules: Names = ()
    backbones: Names = ()

    jobs_at_once: int = Field(default=4, ge=1)
    trial_processes: int | None = Field(default=None, ge=1)
    trial_threads: int = Field(default=1, ge=1)
    training_nice: int = Field(default=10, ge=0, le=39)
    trial_seconds: float = Field(default=2 * 3600, gt=0)
    fit_seconds: float = Field(default=24 * 3600, gt=0)
    check_seconds: float = Field(default=240, gt=0)
    lease_seconds: float = Field(default=15, ge=2)

    max_dataset_bytes_per_key: int = Field(default=10 * 1024 * MIB, ge=1)
    max_open_jobs_per_key: int = Field(default=20, ge=1)

    def parallel_trials(self) -> int:
        fitting = max(1, usable_cores() // self.trial_threads)
        return self.trial_processes or min(fitting, MOST_PROCESSES_BY_DEFAULT)
