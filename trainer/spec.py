"""What a job was asked to do. It is stored in the ledger and travels with each task."""

import secrets
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from core.errors import Problem
from core.schemas import Request, WholeNumber
from core.validation import invalid_request
from trainer.recipes.registry import AnyRecipe, build_recipe
from trainer.recipes.rows import Rows
from trainer.search import Params, Space
from trainer.search.base import DEFAULT_POPULATION
from trainer.settings import TrainerSettings

MAX_TRIALS = 10_000
MAX_POPULATION = 200
MAX_SEED = 2**31 - 1


def new_id() -> str:
    return secrets.token_hex(8)


class StoredFiles(BaseModel):
    """`folder/name` in the store: one file, or a folder of them. `files` start at `folder`."""

    folder: str
    name: str
    files: list[str]


class DataFile(BaseModel):
    """A file or folder of training data."""

    name: str  # As the caller wrote it.
    local: Path | None = None  # Where the command line found it.
    stored: StoredFiles | None = None  # Read in preference to `local`.


class JobChoices(Request):
    """What both the API and the command line let a caller choose."""

    recipe: str = Field(max_length=200)
    options: dict[str, Any] = Field(default={}, description="See the recipe's catalogue entry.")
    optimizer: Literal["ga", "aooa", "snake", "tuna", "tpe", "random"] | None = Field(
        default=None, description="By default, the one in the recipe's paper."
    )
    max_trials: WholeNumber | None = Field(
        default=None, ge=0, le=MAX_TRIALS, description="0 fits the defaults without a search."
    )
    max_seconds: float | None = Field(
        default=None, gt=0, description="End the search after this long, and refit the best so far."
    )
    trial_seconds: float | None = Field(
        default=None, gt=0, description="A trial that runs longer fails. At most the server's."
    )
    population: WholeNumber = Field(
        default=DEFAULT_POPULATION, ge=2, le=MAX_POPULATION, description="Trials in each phase."
    )
    prune: bool = Field(default=True, description="Stop hopeless trials early.")
    seed: WholeNumber = Field(default=0, ge=0, le=MAX_SEED)
    promote: bool = Field(
        default=False, description="Go live if no worse on held-out data. Needs an admin key."
    )
    credits: list[Annotated[str, Field(max_length=1000)]] = Field(
        default=[], max_length=50, description="Lines for the model card: the data's creators."
    )

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid_request(error.errors(), given) from None


class JobSpec(BaseModel):
    format_version: Literal[1] = 1
    id: str = Field(default_factory=new_id)
    recipe: str
    data: list[DataFile]
    options: dict[str, Any] = {}
    optimizer: str
    max_trials: int
    population: int = DEFAULT_POPULATION
    seed: int = 0
    prune: bool = True
    max_seconds: float | None = None
    trial_seconds: float
    promote: bool = False
    credits: list[str] = []
    rows: Rows | None = None  # Once the data has been checked.

    # Only the command line sets these.
    fixed: Params = {}
    scratch: Path | None = None
    starter: Path | None = None

    def build_recipe(self) -> AnyRecipe:
        return build_recipe(self.recipe, self.options)

    def space(self, recipe: AnyRecipe) -> Space:
        return {name: axis for name, axis in recipe.space().items() if name not in self.fixed}

    def complete(self, recipe: AnyRecipe, searched: Params) -> Params:
        return recipe.canonical(recipe.defaults() | self.fixed | searched)

    def command(self) -> str:
        """The `quartet train` line that repeats this job."""
        words = ["quartet", "train", self.recipe]
        for file in self.data:
            words += ["--data", file.name]
        words += _assignments("--option", self.options) + _assignments("--param", self.fixed)
        words += ["--max-trials", str(self.max_trials), "--seed", str(self.seed)]
        if self.max_trials:
            words += ["--optimizer", self.optimizer, "--population", str(self.population)]
            words += [] if self.prune else ["--no-prune"]
            words += ["--max-seconds", f"{self.max_seconds:g}"] if self.max_seconds else []
        return shlex.join(words)


def specify(
    asked: JobChoices, data: list[DataFile], settings: TrainerSettings, **local: Any
) -> JobSpec:
    """Fill in what the caller left to the recipe and the operator."""
    recipe = build_recipe(asked.recipe, asked.options)
    parameters = {**recipe.defaults(), **recipe.space()}
    for name, value in local.get("fixed", {}).items():
        if name not in parameters or isinstance(value, list | dict):
            detail = f"--param {name}: give one value to one of {', '.join(parameters)}."
            raise Problem(422, "unknown_parameter", detail)
    defaults = {
        "optimizer": recipe.optimizer,
        "max_trials": recipe.max_trials,
        "trial_seconds": settings.trial_seconds,
    }
    chosen = {name: value for name, value in asked if value is not None}
    return JobSpec.model_validate(defaults | chosen | local | {"data": data})


def _assignments(flag: str, values: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in values.items():
        words += [flag, f"{name}={value if isinstance(value, str) else to_json(value).decode()}"]
    return words
