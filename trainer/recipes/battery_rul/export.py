"""Writes a trained model as the files that the service loads."""

import io
import warnings
from pathlib import Path

import numpy as np
import torch

from services.battery_rul import model
from services.battery_rul.outlook import Outlook
from services.battery_rul.snapshots import Snapshots
from trainer.recipes.battery_rul.fitting import Fit


def save_weights(fit: Fit, folder: Path) -> None:
    config, (outlook, crossings, campaigns) = fit.estimator.config, fit.estimator.cells
    (folder / model.CONFIG_FILE).write_text(config.model_dump_json(indent=1))
    arrays = {name: values.clip(max=6e4).astype("f2") for name, values in outlook._asdict().items()}
    arrays |= {"age": outlook.age, "health": outlook.health}
    arrays |= {"crossings": crossings, "campaigns": campaigns}
    np.savez_compressed(folder / model.CELLS_FILE, allow_pickle=False, **arrays)
    outputs, file = Outlook._fields[-4:], io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # About batch sizes, which `deviation` checks.
        # The tracing exporter keeps each LSTM as one operator, and takes a second.
        torch.onnx.export(
            fit.trained.network,
            tuple(torch.from_numpy(one[:2]) for one in fit.folds.snapshots),
            file,  # type: ignore[arg-type]
            input_names=Snapshots._fields,
            output_names=outputs,
            dynamic_axes={name: {0: "snapshots"} for name in Snapshots._fields + outputs},
            dynamo=False,
        )
    (folder / model.NETWORK_FILE).write_bytes(file.getvalue())
