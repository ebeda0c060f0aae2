"""The battery model in LitServe, with its networks in torch and all else as Quartet has it.

Arguments: the port, the largest batch, and the numbers of workers and of HTTP servers.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import litserve
import numpy as np
import onnx
import torch

from core.store import ModelStore
from services.battery_rul import model
from services.battery_rul.estimator import Networks
from services.battery_rul.schemas import PredictRequest
from trainer.recipes.battery_rul.network import Autoencoder, Ensemble


def _in_torch(path: Path) -> Networks:
    graph = onnx.load(path).graph
    stored = {one.name: onnx.numpy_helper.to_array(one) for one in graph.initializer}
    lstms = [
        [stored[name][0] for name in node.input[1:4]]
        for node in graph.node
        if node.op_type == "LSTM"
    ]
    *encoders, decoder = lstms
    [readout] = [stored[node.input[1]].T for node in graph.node if node.op_type == "MatMul"]
    members = []
    for number, encoder in enumerate(encoders):
        prefix = f"registered.{number}."
        state = {n.removeprefix(prefix): one for n, one in stored.items() if n.startswith(prefix)}
        state |= (
            _lstm("encoder", *encoder) | _lstm("decoder", *decoder) | {"readout.weight": readout}
        )
        (width, inputs), latent = state["head.0.weight"].shape, encoder[1].shape[1]
        member = Autoencoder(encoder[0].shape[1], inputs - latent, latent, width)
        member.load_state_dict(
            {name: torch.tensor(one) for name, one in state.items()}, strict=False
        )
        members.append(member)
    return Ensemble(members).as_networks()


def _lstm(name: str, inputs: Any, hidden: Any, biases: Any) -> dict[str, Any]:
    """ONNX orders the gates input, output, forget, cell; torch has output last."""
    parts = zip(
        ("weight_ih", "weight_hh", "bias_ih", "bias_hh"),
        (inputs, hidden, *np.split(biases, 2)),
        strict=True,
    )
    return {
        f"{name}.{part}_l0": np.concatenate([np.split(values, 4)[gate] for gate in (0, 2, 3, 1)])
        for part, values in parts
    }


class Plain(litserve.LitAPI):  # type: ignore[misc]
    def setup(self, device: str) -> None:
        torch.set_num_threads(1)
        store = ModelStore.from_settings()
        pointer = store.pointer(model.MODEL_NAME)
        assert pointer is not None
        folder, manifest = store.fetch(model.MODEL_NAME, pointer.version)
        estimator = replace(
            model.load(folder, manifest).estimator,
            specialists=_in_torch(folder / model.SPECIALISTS_FILE),
            generalists=_in_torch(folder / model.GENERALISTS_FILE),
        )
        self.model = model.LifeModel(estimator, manifest.version)

    def answer(self, requests: Any) -> list[Any]:
        replies = self.model.answer([PredictRequest.model_validate(one) for one in requests])
        return [reply.model_dump(mode="json") for reply in replies]

    def predict(self, request: Any) -> Any:
        return self.answer([request])[0]


class Batched(Plain):
    def predict(self, requests: Any) -> Any:
        return self.answer(requests)


if __name__ == "__main__":
    port, batch, workers, servers = map(int, sys.argv[1:])
    api = Batched(max_batch_size=batch, batch_timeout=0.005) if batch > 1 else Plain()
    litserve.LitServer(api, accelerator="cpu", workers_per_device=workers, fast_queue=True).run(
        host="127.0.0.1",
        port=port,
        num_api_servers=servers,
        log_level="warning",
        generate_client_file=False,
    )
