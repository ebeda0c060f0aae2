"""What a recipe provides. The trainer does the rest: search, checks, report and publishing.

    read -> split -> prepare -> trial (many) -> fit -> export -> deviation -> evaluate
    -> behaviours, outputs

A recipe's module is imported by the trainer's API and by `quartet prepare`, so it imports torch,
transformers and scikit-learn only inside the methods that need them. Each service's package lists
its recipes in `RECIPES`. Steps may run in different processes and any order, so each seeds itself
from `context.seed`.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from core.manifest import Backbone, Manifest
from core.samples import Servable
from trainer.recipes.rows import Rows
from trainer.search.space import Params, Space

if TYPE_CHECKING:
    from core.reports import Report


class RecipeOptions(BaseModel):
    """A caller's choices. A field whose name ends in `backbone` must be on the operator's list."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


CardTable = tuple[str, Sequence[str], Sequence[Sequence[object]]]  # Caption, header and rows.

Options = TypeVar("Options", bound=RecipeOptions)
Data = TypeVar("Data")
Model = TypeVar("Model", bound=Servable)


@dataclass(frozen=True)
class Context:
    seed: int
    scratch: Path  # Outlives a crash of the same job: for checkpoints and cached features.
    say: Callable[[str], None] = lambda _: None  # Shows the user a line of progress.
    share: Callable[[str, Callable[[Path], object]], Path] | None = None

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        """A read-only folder that `make` fills once per job, for all its workers. No pickle."""
        if self.share is not None:
            return self.share(name, make)
        folder = self.scratch / name
        folder.mkdir(parents=True, exist_ok=True)
        make(folder)
        return folder

    @property
    def device(self) -> str:
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"


@dataclass
class Fitted:
    """What `fit` made, besides the files in its weights folder."""

    kind: str
    samples: list[Any]  # Made-up JSON inputs for the served model's `probe`; never training rows.
    config: dict[str, Any] = field(default_factory=dict)
    backbone: Backbone | None = None
    sample_tolerance: float = 1e-3
    source: Any = None  # The torch or scikit-learn model, for `deviation` and `report`.
    credits: list[str] = field(default_factory=list)  # Creators and licences of what it used.
    notes: list[str] = field(default_factory=list)  # Paragraphs for the model card, such as limits.

    def warn(self, code: str, message: str) -> None:
        """Put a warning in the card, the report and each of the model's replies.

        A `code` that ends in `confounded` also keeps the version from going live.
        """
        self.config.setdefault("warnings", []).append({"code": code, "message": message})


@dataclass
class Evaluation:
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # 95%.
    details: Any = None  # Whatever `report` wants to draw.
    tables: list[CardTable] = field(default_factory=list)  # For the model card and the report.


class Recipe(ABC, Generic[Options, Data, Model]):
    name: ClassVar[str]  # Such as "depression-text/tfidf".
    description: ClassVar[str]
    columns: ClassVar[Mapping[str, str]]  # Each expected column, and what it holds.
    options_type: ClassVar[type[RecipeOptions]] = RecipeOptions
    optimizer: ClassVar[str]  # The paper's.
    max_trials: ClassVar[int] = 50  # When the caller names no number.
    metric: ClassVar[str]  # The one of `Evaluation.metrics` that decides promotion.
    higher_is_better: ClassVar[bool] = True
    baseline_name: ClassVar[str]
    max_deviation: ClassVar[float] = 1e-3

    def __init__(self, options: Options) -> None:
        self.options = options
        self.rows = Rows()

    @property
    @abstractmethod
    def model_name(self) -> str:
        """The named model that gets the new version, such as "summarizer/forest-id"."""

    @property
    def answers_by_default(self) -> bool:
        """Whether the model answers requests that name no method; it must then beat `baseline`."""
        return True

    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def defaults(self) -> Params:
        """The parameters to use without a search. A search tries them first."""

    def canonical(self, params: Params) -> Params:
        """Reset the parameters that others make unused, so that no model is trained twice."""
        return params

    @abstractmethod
    def read(self, files: Sequence[Path]) -> Data:
        """Load and check the data, counting in `self.rows`. A Problem names the row and column."""

    @abstractmethod
    def split(self, data: Data, seed: int) -> tuple[Data, Data]:
        """Development data, and held-out data that shares no person, article or cell with it."""

    def prepare(self, development: Data, context: Context) -> Any:
        """What all trials share, in each process. Put costly fold features in `context.once`."""
        return development

    @abstractmethod
    def trial(self, prepared: Any, params: Params, context: Context) -> Iterator[float]:
        """Yield each fold's validation loss. Their mean is minimised; a poor start ends it."""

    @abstractmethod
    def fit(self, development: Data, params: Params, weights: Path, context: Context) -> Fitted:
        """Train, and write what we trained to `weights`: small, no backbone, no pickle."""

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        """Turn the weights into what the service loads, merging in any backbone."""
        shutil.copytree(weights, folder, dirs_exist_ok=True)

    @abstractmethod
    def load(self, folder: Path, manifest: Manifest) -> Model:
        """The service's own loader."""

    @abstractmethod
    def deviation(self, fitted: Fitted, served: Model, held_out: Data) -> float:
        """How far the exported model's outputs are from those of `fitted.source`."""

    @abstractmethod
    def evaluate(self, served: Model, held_out: Data) -> Evaluation:
        """Score any version of this named model; the live one is scored this way too."""

    def behaviours(self, served: Model) -> Mapping[str, float]:
        """For each thing that the service must do, the share of its made-up cases that go right.

        Held-out data shares the training data's blind spots; these cases do not. Any version of
        this named model may be given, and a new one must match the live one on each.
        """
        return {}

    def outputs(self, served: Model) -> Collection[str]:
        """What this version can answer that another might not. A new one must lose none."""
        return ()

    @abstractmethod
    def baseline(self, development: Data, held_out: Data) -> Evaluation: ...

    def report(self, report: "Report", fitted: Fitted, evaluation: Evaluation) -> None:
        """Add the task's own tables and plots."""
        return
