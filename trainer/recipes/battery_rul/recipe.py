"""Z-scores, snake selection and an LSTM autoencoder with a life head, tuned by tuna swarm."""

import gzip
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from core.manifest import Manifest
from services.battery_rul import model
from services.battery_rul.curves import OFFSET, read_at
from services.battery_rul.features import CAPACITY_CHANNELS, describe
from services.battery_rul.model import LifeModel
from services.battery_rul.schemas import EXAMPLE
from trainer.recipes.base import Context, Evaluation, Fitted, Recipe
from trainer.recipes.battery_rul.cells import read_cells
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.search import Float, Integer, Params, Space

if TYPE_CHECKING:
    from core.reports import Report

_TRIAL_FOLDS = 2

_ABOUT = (
    "It estimates the cycles that a lithium-ion cell has left under the cycling it has had so "
    "far. It is not a safety assessment, and cannot foresee a change of use or a sudden fault."
)


class LifeRecipe(Recipe[LifeOptions, Dataset, LifeModel]):
    name = "battery/lstm-autoencoder"
    description = "Remaining cycles of a cell, from per-cycle tables of cells tested to their end."
    columns: ClassVar[Mapping[str, str]] = {
        "cell_id": "The cell. Without it, each file is one cell.",
        "cycle": "Counted from new.",
        "discharge_capacity_ah": "Of that cycle.",
        "nominal_capacity_ah": "Here, in a second table with a row for each cell, or as an option.",
        "cycle_life": "Optional, as is `rul`. A label, never an input.",
        "dataset": "Optional. Cells of one design and lab, which are calibrated together.",
        "other numbers": "Optional signals, such as internal_resistance_ohm.",
    }
    options_type = LifeOptions
    optimizer = "tuna"
    max_trials = 30
    metric = "penalised_rmse"
    higher_is_better = False
    baseline_name = "Mean life minus cycle"

    @property
    def model_name(self) -> str:
        return model.MODEL_NAME

    def space(self) -> Space:
        return {
            "latent": Integer(8, 32, log=True),
            "width": Integer(32, 96, log=True),
            "learning_rate": Float(2e-3, 2e-2, log=True),
            "weight_decay": Float(0.01, 0.3, log=True),
            "reconstruction_weight": Float(0.02, 0.5, log=True),
        }

    def defaults(self) -> Params:
        return {
            "latent": 16,
            "width": 64,
            "learning_rate": 0.008,
            "weight_decay": 0.05,
            "reconstruction_weight": 0.1,
        }

    def read(self, files: Sequence[Path]) -> Dataset:
        cells, left_out = read_cells(files, self.options)
        data = Dataset(cells, self.options, left_out)
        data.require_lives()
        return data

    def split(self, data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
        return data.split(seed)

    def prepare(self, development: Dataset, context: Context) -> Any:
        from trainer.recipes.battery_rul.pipeline import network_signals

        return development, network_signals(development, context.seed)

    def trial(self, prepared: Any, params: Params, context: Context) -> Iterator[float]:
        from trainer.recipes.battery_rul.folds import train_specialist
        from trainer.recipes.battery_rul.network import Ensemble

        data, scales = prepared
        known = data.samples.labelled()
        for fold in range(_TRIAL_FOLDS):
            member = train_specialist(
                data, fold, params, self.options.trial_steps, scales, context.seed
            )
            samples = known.take(data.folds[known.cell] == fold)
            features = describe(samples.snapshots, scales)
            lives = Ensemble([member.network]).as_networks()(features.sequence, features.summary)[0]
            life = read_at(lives.astype(float), samples.drop[:, 0])
            # In logs, so that the longest-lived cells don't decide alone.
            yield float(
                np.sqrt(np.mean(np.log((life + OFFSET) / (samples.life[:, 0] + OFFSET)) ** 2))
            )

    def fit(self, development: Dataset, params: Params, weights: Path, context: Context) -> Fitted:
        from trainer.recipes.battery_rul.comparisons import VALIDATION_HEADER, validation_rows
        from trainer.recipes.battery_rul.export import save_weights
        from trainer.recipes.battery_rul.pipeline import fit_model

        trained = fit_model(development, params, context.seed, context.say)
        save_weights(trained, weights)
        rows = validation_rows(trained)
        lines = [VALIDATION_HEADER, ["---"] * len(VALIDATION_HEADER), *rows]
        notes = [
            _ABOUT,
            "Cross-validated by cell, with one network where the served model averages several. "
            "RMSE is in cycles at 20, 40, 60 and 80% of life. It is from capacity alone, except "
            "under With signals. Coverage is the 90% "
            "interval's, from capacity alone and over the whole life.",
            "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines),
            "The held-out errors below are of the answers given, and the baseline answers every "
            "question. The report compares them on the same questions. `penalised_rmse` decides "
            "promotion: it counts a refusal as an error of the cell's whole life.",
        ]
        young = EXAMPLE | {"cycles": EXAMPLE["cycles"][:6]}
        return Fitted(model.KIND, [EXAMPLE, young], source=(trained, rows), notes=notes)

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        shutil.copytree(weights, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.gz"))
        packed = (weights / f"{model.FOREST_FILE}.gz").read_bytes()
        (folder / model.FOREST_FILE).write_bytes(gzip.decompress(packed))

    def load(self, folder: Path, manifest: Manifest) -> LifeModel:
        return model.load(folder, manifest)

    def deviation(self, fitted: Fitted, served: LifeModel, held_out: Dataset) -> float:
        """Of each exported part and of the whole, on one history and on many."""
        original, exported = fitted.source[0].estimator, served.estimator
        snapshots = held_out.samples.snapshots
        features = describe(snapshots, original.config.signal_scales)
        worst = 0.0
        for count in (1, len(features.summary)):
            sequence, summary = features.sequence[:count], features.summary[:count]
            ours, theirs = (
                [
                    *one.specialists(sequence, summary),
                    *one.generalists(sequence[:, :, :CAPACITY_CHANNELS], summary),
                    one.forest(summary),
                    one.estimate(snapshots.take(np.arange(count))).life,
                ]
                for one in (original, exported)
            )
            for a, b in zip(ours, theirs, strict=True):
                worst = max(worst, float(np.max(np.abs(a - b) / (1 + np.abs(a)))))
        return worst

    def evaluate(self, served: LifeModel, held_out: Dataset) -> Evaluation:
        from trainer.recipes.battery_rul.scoring import evaluate_model, through_life

        return evaluate_model(served, through_life(held_out.cells), self.options.eol_fraction)

    def baseline(self, development: Dataset, held_out: Dataset) -> Evaluation:
        from trainer.recipes.battery_rul.baselines import mean_life_minus_cycle
        from trainer.recipes.battery_rul.scoring import evaluate_baseline, through_life

        return evaluate_baseline(
            mean_life_minus_cycle(development.cells), through_life(held_out.cells)
        )

    def report(self, report: "Report", fitted: Fitted, evaluation: Evaluation) -> None:
        from trainer.recipes.battery_rul.report import add_sections

        trained, validation = fitted.source
        add_sections(report, trained, validation, evaluation.details, self.defaults())
