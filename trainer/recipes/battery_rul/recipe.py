"""Z-scores, snake selection and an LSTM autoencoder with a life head, tuned by tuna swarm."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from core.manifest import Manifest
from services.battery_rul import model
from services.battery_rul.estimator import Estimator
from services.battery_rul.evaluation import ask
from services.battery_rul.model import LifeModel
from services.battery_rul.queries import Query
from services.battery_rul.schemas import EXAMPLE
from trainer.recipes.base import Context, Evaluation, Fitted, Recipe
from trainer.recipes.battery_rul.behaviours import behaviours
from trainer.recipes.battery_rul.cells import read_cells
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.scoring import THROUGH_LIFE, Questions, evaluation
from trainer.search import Float, Integer, Params, Space

if TYPE_CHECKING:
    from core.reports import Report

_NOTES = [
    "It estimates the cycles that a lithium-ion cell has left under the cycling it has had so "
    "far. It is not a safety assessment, and cannot foresee a change of use or a sudden fault.",
    "The held-out cells below are of the same campaigns as the training cells. `share_of_life` "
    "decides promotion: the mean error over the cell's life, with campaigns weighed alike and a "
    "refusal counted as the whole life. The other errors are of the answers given.",
]


class LifeRecipe(Recipe[LifeOptions, Dataset, LifeModel]):
    name = "battery/lstm-autoencoder"
    description = "Remaining cycles of a cell, from per-cycle tables of cells tested to their end."
    columns: ClassVar[Mapping[str, str]] = {
        "cell_id": "The cell. Without it, each file is one cell.",
        "cycle": "Counted from new.",
        "discharge_capacity_ah": "Of that cycle.",
        "nominal_capacity_ah": "Here, in a second table with a row for each cell, or as an option.",
        "cycle_life": "Optional, as is `rul`. A label, never an input.",
        "dataset": "Optional. The campaign. With three labs or more, folds leave out whole labs.",
        "other numbers": "Optional signals, such as internal_resistance_ohm.",
    }
    options_type = LifeOptions
    optimizer = "tuna"
    max_trials = 30
    metric = "share_of_life"
    higher_is_better = False
    baseline_name = "A straight line"

    @property
    def model_name(self) -> str:
        return model.MODEL_NAME

    def space(self) -> Space:
        return {
            "latent": Integer(8, 24, log=True),
            "width": Integer(32, 96, log=True),
            "learning_rate": Float(2e-3, 2e-2, log=True),
            "weight_decay": Float(0.01, 0.3, log=True),
            "reconstruction_weight": Float(0.02, 0.3, log=True),
        }

    def defaults(self) -> Params:
        return {
            "latent": 12,
            "width": 48,
            "learning_rate": 0.01,
            "weight_decay": 0.05,
            "reconstruction_weight": 0.05,
        }

    def read(self, files: Sequence[Path]) -> Dataset:
        data = Dataset(read_cells(files, self.options, self.rows), self.options)
        data.require_lives()
        return data

    def split(self, data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
        return data.split(seed)

    def prepare(self, development: Dataset, context: Context) -> Any:
        from trainer.recipes.battery_rul.selection import Folds, select_inputs

        folds = Folds(development)

        def select(folder: Path) -> None:
            inputs = select_inputs(folds, self.defaults(), context.seed)
            (folder / "inputs.txt").write_text("\n".join(inputs), "utf-8")

        return folds, (context.once("snake", select) / "inputs.txt").read_text("utf-8").splitlines()

    def trial(self, prepared: Any, params: Params, context: Context) -> Iterator[float]:
        folds, inputs = prepared
        for fold in folds.numbers:
            trained = folds.train(fold, params, inputs, self.options.trial_steps, context.seed)
            yield folds.error(trained.network, fold)

    def fit(self, development: Dataset, params: Params, weights: Path, context: Context) -> Fitted:
        from trainer.recipes.battery_rul.export import save_weights
        from trainer.recipes.battery_rul.fitting import fit_model
        from trainer.recipes.battery_rul.report import left_out_table

        folds, inputs = self.prepare(development, context)
        fit = fit_model(folds, params, inputs, context.seed, context.say)
        save_weights(fit, weights)
        caption, header, rows = left_out_table(fit)
        lines = [
            f"| {' | '.join(map(str, one))} |" for one in (header, ["---"] * len(header), *rows)
        ]
        notes = [_NOTES[0], f"The snake kept: {', '.join(inputs)}.", caption, "\n".join(lines)]
        samples = [EXAMPLE, EXAMPLE | {"cycles": EXAMPLE["cycles"][:6]}]
        return Fitted(model.KIND, samples, source=fit, notes=[*notes, _NOTES[1]])

    def load(self, folder: Path, manifest: Manifest) -> LifeModel:
        return model.load(folder, manifest)

    def deviation(self, fitted: Fitted, served: LifeModel, held_out: Dataset) -> float:
        from trainer.recipes.battery_rul.export import deviation

        assert isinstance(served.estimator, Estimator)
        return deviation(fitted.source, served.estimator)

    def evaluate(self, served: LifeModel, held_out: Dataset) -> Evaluation:
        questions, threshold = Questions.at(held_out.cells, THROUGH_LIFE), self.options.eol_fraction
        lowest, highest = served.config.eol_fractions
        answers = np.full((3, len(questions.pasts)), np.nan)
        if lowest <= threshold <= highest:
            answers = ask(served, [Query(past, threshold) for past in questions.pasts])
        return evaluation(questions, *answers)

    def baseline(self, development: Dataset, held_out: Dataset) -> Evaluation:
        questions = Questions.at(held_out.cells, THROUGH_LIFE)
        return evaluation(questions, *questions.straight_lines(development.config))

    def behaviours(self, served: LifeModel) -> Mapping[str, float]:
        return behaviours(served)

    def report(self, report: "Report", fitted: Fitted, evaluation: Evaluation) -> None:
        from trainer.recipes.battery_rul.report import add_sections

        add_sections(report, fitted.source, *evaluation.details)
