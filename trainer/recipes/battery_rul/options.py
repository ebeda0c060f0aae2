from typing import Literal

from pydantic import Field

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
        description="`correction` gives the signals to the cohorts. `network` is the paper's way: "
        "the snake selects them for the LSTM, and there are no cohorts.",
    )
    forest_share: float = Field(default=0.55, ge=0, le=1, description="0 for no trees.")
    held_out_share: float = Field(default=0.2, gt=0, le=0.5)
    folds: int = Field(default=5, ge=2, le=10, description="Each trains one network.")
    steps: int = Field(default=2000, ge=10, le=100_000, description="For each final network.")
    trial_steps: int = Field(default=350, ge=10, le=100_000)
    ablation: bool = Field(default=True, description="Train two more networks for the report.")
