"""Writes a trained model as the files that the service loads."""

import gzip
import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType

from services.battery_rul import model
from services.battery_rul.snapshots import STEPS
from trainer.recipes.battery_rul.network import Ensemble
from trainer.recipes.battery_rul.pipeline import Trained
from trainer.recipes.battery_rul.training import Member


def save_weights(trained: Trained, folder: Path) -> None:
    estimator, forest = trained.estimator, trained.forest
    (folder / model.CONFIG_FILE).write_text(estimator.config.model_dump_json())
    np.savez_compressed(
        folder / model.ATLAS_FILE,
        points=estimator.atlas.points.astype(np.float16),
        groups=estimator.atlas.groups.astype(np.int16),
    )
    for number, cohorts in estimator.cohorts.items():
        arrays = cohorts.to_arrays()
        np.savez_compressed(
            folder / model.COHORTS_FILE.format(number), allow_pickle=False, **arrays
        )
    summary = forest.n_features_in_
    (folder / model.SPECIALISTS_FILE).write_bytes(_networks(trained.specialists, summary))
    (folder / model.GENERALISTS_FILE).write_bytes(_networks(trained.generalists, summary))
    trees = to_onnx(forest, initial_types=[("summary", FloatTensorType([None, summary]))])
    packed = gzip.compress(trees.SerializeToString(), mtime=0)
    (folder / f"{model.FOREST_FILE}.gz").write_bytes(packed)


def _networks(members: Sequence[Member], summary: int) -> bytes:
    ensemble = Ensemble([member.network for member in members])
    channels = members[0].network.encoder.input_size
    inputs, outputs = ["sequence", "summary"], ["life", "spread", "reconstruction_error"]
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # About batch sizes, which `deviation` checks.
        # The tracing exporter keeps each LSTM as one operator, and takes a second.
        torch.onnx.export(
            ensemble,
            (torch.ones(2, STEPS, channels), torch.ones(2, summary)),
            file,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "histories"} for name in inputs + outputs},
            dynamo=False,
        )
    return file.getvalue()
