"""A BERT-style encoder as an ONNX graph of onnxruntime's fused operators, for one window a run.

With no batch there is no padding and no mask, and int8 scales depend on that window alone.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata

from trainer.recipes.depression_text.graph import Graph

Weights = Mapping[str, NDArray[np.float32]]


class _EncoderGraph(Graph):
    def __init__(self, weights: Weights, config: Any) -> None:
        super().__init__()
        self.weights, self.config = weights, config

    def project(self, states: str, layer: str) -> str:
        return self.op("MatMul", states, self.weights[f"{layer}.weight"].T)

    def normalise(self, states: str, skip: str, block: str) -> str:
        scale, shift = (self.weights[f"{block}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total, epsilon = self.op("Add", states, skip), self.config.layer_norm_eps
        return self.op("LayerNormalization", total, scale, shift, epsilon=epsilon)

    def embed(self) -> str:
        words, positions, segments = (
            self.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        tokens = self.op("Gather", words.astype(np.float16), "ids")
        length = self.op("Shape", "ids", start=1)
        zero, one = np.array([0], np.int64), np.array([1], np.int64)
        places = self.op("Slice", (positions + segments[0])[None], zero, length, one)
        return self.normalise(self.op("Cast", tokens, to=TensorProto.FLOAT), places, "embeddings")

    def close_block(self, states: str, skip: str, block: str) -> str:
        projected = self.project(states, f"{block}.dense")
        shifted = self.op("Add", projected, self.weights[f"{block}.dense.bias"])
        return self.normalise(shifted, skip, block)

    def layer(self, states: str, layer: str) -> str:
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        weight = np.concatenate([self.weights[f"{part}.weight"] for part in parts]).T
        bias = np.concatenate([self.weights[f"{part}.bias"] for part in parts])
        heads = self.config.num_attention_heads
        attended = self.op("Attention", states, weight, bias, num_heads=heads)
        states = self.close_block(attended, states, f"{layer}.attention.output")
        inner = f"{layer}.intermediate.dense"
        widened = self.op("BiasGelu", self.project(states, inner), self.weights[f"{inner}.bias"])
        return self.close_block(widened, states, f"{layer}.output")


def encoder_graph(weights: Weights, config: Any, head: Weights | None = None) -> onnx.ModelProto:
    """`ids` [1, tokens] to the mean vector or, with a head, to the signs and self-harm logits."""
    graph = _EncoderGraph(weights, config)
    states = graph.embed()
    for number in range(config.num_hidden_layers):
        states = graph.layer(states, f"encoder.layer.{number}")
    if head is None:
        graph.op("ReduceMean", states, name="output", axes=[1], keepdims=0)
    else:
        # Einsum, unlike MatMul, is left in float by the quantiser.
        pooled = [
            graph.op(pool, graph.op("Einsum", states, row, equation="bth,h->bt"), axes=[1])
            for pool, row in zip(("ReduceMean", "ReduceMax"), head["weight"], strict=True)
        ]
        graph.op("Add", graph.op("Concat", *pooled, axis=1), head["bias"], name="output")
    return graph.model("ids", TensorProto.INT64)


def save_int8(model: onnx.ModelProto, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "float.onnx")
        # There is nothing to pre-process in this graph; the mark spares users advice to do so.
        add_pre_process_metadata(model)
        onnx.save(model, source)
        quantize_dynamic(
            source,
            path,
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            # Full-range weights saturate on CPUs without VNNI, and a version may move to one.
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
