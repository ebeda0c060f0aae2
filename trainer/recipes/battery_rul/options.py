from typing import Any, Literal

from pydantic import Field, model_validator

from trainer.recipes.base import RecipeOptions


class LifeOptions(RecipeOptions):
    eol_fraction: float = Field(default=0.8, ge=0.3, le=0.95, description="End of life.")
    nominal_capacity_ah: float | None = Field(
        default=None, gt=0, description="For cells whose rows give none."
    )
    stated_lives: Literal["check", "trust"] = Field(
        default="check",
        description="`check` uses a life or RUL column only if it counts to `eol_fraction`.",
    )
    leave_out: str = Field(
        default="interpolated,outlier,no life label",
        description="Leave out cells whose `note` holds one of these, separated by commas.",
    )
    signals: Literal["correction", "network", "none"] = Field(
        default="correction",
        description="`correction` compares cells by their signals. `network` is the paper's way: "
        "the LSTM also reads those that the snake selects.",
    )
    held_out_share: float = Field(default=0.2, gt=0, le=0.5)
    folds: int = Field(default=4, ge=2, le=10, description="Of labs, or of cells if labs are few.")
    steps: int = Field(default=3000, ge=10, le=100_000, description="For each final network.")
    trial_steps: int = Field(default=1000, ge=10, le=100_000)

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, given: Any) -> Any:
        """Stored jobs and versions still name these."""
        retired = ("forest_share", "ablation")
        return {name: value for name, value in given.items() if name not in retired}

    @property
    def lowest_fraction(self) -> float:
        return min(self.eol_fraction, 0.5)
