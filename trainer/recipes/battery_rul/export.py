"""Writes a trained model as the files that the service loads."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from services.battery_rul import model
from services.battery_rul.estimator import Estimator
from services.battery_rul.outlook import Outlook
from services.battery_rul.references import Neighbours
from services.battery_rul.snapshots import Snapshots
from trainer.recipes.battery_rul.fitting import Fit


def save_weights(fit: Fit, folder: Path) -> None:
    config, (outlook, crossings, campaigns) = fit.estimator.config, fit.estimator.cells
    (folder / model.CONFIG_FILE).write_text(config.model_dump_json(indent=1))
    arrays = {name: values.clip(max=6e4).astype("f2") for name, values in outlook._asdict().items()}
    arrays |= {"age": outlook.age, "health": outlook.health}
    arrays |= {"crossings": crossings, "campaigns": campaigns}
    np.savez_compressed(folder / model.CELLS_FILE, allow_pickle=False, **arrays)
    network = _traced(fit.trained.network, fit.folds.snapshots, Outlook._fields[-4:])
    (folder / model.NETWORK_FILE).write_bytes(network)
    correction = _traced(fit.corrector, fit.rehearsed, ("shift", "margins", "weights"))
    (folder / model.CORRECTION_FILE).write_bytes(correction)


def _traced(
    module: torch.nn.Module, inputs: Snapshots | Neighbours, outputs: Sequence[str]
) -> bytes:
    axes = {name: {0: "cells"} for name in (*inputs._fields, *outputs)}
    for name in axes.keys() & {"offsets", "moments", "weights"}:
        axes[name][1] = "neighbours"
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # About batch sizes, which `deviation` checks.
        # The tracing exporter keeps each LSTM as one operator, and takes a second.
        torch.onnx.export(
            module,
            tuple(torch.from_numpy(one[:2]) for one in inputs),
            file,  # type: ignore[arg-type]
            input_names=inputs._fields,
            output_names=outputs,
            dynamic_axes=axes,
            dynamo=False,
        )
    return file.getvalue()


def deviation(fit: Fit, served: Estimator) -> float:
    """Of both graphs' outputs, on one cell and on many."""
    worst, (cell, offsets, moments) = 0.0, fit.rehearsed
    for rows in (slice(1), slice(None)):
        snapshots = fit.folds.snapshots.take(rows)
        near = Neighbours(cell[rows], offsets[rows, rows], moments[rows, rows])
        outputs = (
            [*one.network(snapshots), *one.correction(near)] for one in (fit.estimator, served)
        )
        for ours, theirs in zip(*outputs, strict=True):
            change = np.nan_to_num(ours, nan=-99) - np.nan_to_num(theirs, nan=-99)
            worst = max(worst, np.max(np.abs(change) / (1 + np.abs(np.nan_to_num(ours)))))
    return float(worst)
