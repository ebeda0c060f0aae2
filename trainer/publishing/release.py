"""What a finished job says about the version it published."""

import statistics
from typing import Literal

from pydantic import BaseModel, Field

from core.manifest import Manifest
from core.schemas import Notice
from trainer.search import Params

# These lie beside the model in each version that a job publishes.
RELEASE_FILE = "release.json"
REPORT_FILE = "report.html"


def confounds(manifest: Manifest) -> list[str]:
    """Such a model looks good on its own held-out data, and fails on any other."""
    return [notice.message for notice in manifest.warnings if notice.code.endswith("confounded")]


class TrialRecord(BaseModel):
    number: int
    phase: int
    params: Params
    state: Literal["complete", "pruned", "failed"]
    losses: list[float] = Field(description="The validation loss of each fold that was run.")
    attempts: int
    seconds: float
    error: str | None = None

    @property
    def loss(self) -> float:
        return statistics.fmean(self.losses)


class Scores(BaseModel):
    name: str
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]] = Field(description="95% intervals.")
    behaviours: dict[str, float] = Field(
        default={}, description="The share of each behaviour's made-up cases that it gets right."
    )
    outputs: list[str] = Field(default=[], description="What it answers that another might not.")


class Assessment(BaseModel):
    """The new version beside its rivals, all on the same held-out data."""

    format_version: Literal[1] = 1
    metric: str = Field(description="The metric that decides promotion.")
    higher_is_better: bool
    candidate: Scores
    baseline: Scores
    live: Scores | None = Field(description="The version in service, if it could be scored.")
    live_version: str | None = Field(description="What the live pointer named at the time.")
    export_deviation: float = Field(description="The ONNX model's distance from its source.")
    passed: bool = Field(description="Whether it is good enough to go live.")
    reason: str


class Release(BaseModel):
    model: str
    version: str
    params: Params
    assessment: Assessment
    warnings: list[Notice] = []
