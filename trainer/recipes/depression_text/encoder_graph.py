"""A BERT-style encoder as an int8 ONNX graph, for windows that are packed end to end.

Each token is quantised by its own scale, and attention runs on one window at a time. So there
is no padding and no mask, and a window's result is the same to the last bit in any company.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto
from onnx.helper import make_tensor_value_info

from trainer.recipes.depression_text.graph import Graph

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]

# Full-range weights saturate on CPUs without VNNI, and a version may move to one.
_WEIGHT_LEVELS = 64
_TOKEN_LEVELS = 127
_ZERO_POINT = np.array(128, np.uint8)
_TINY = np.array(1e-9, np.float32)


class _EncoderGraph(Graph):
    def __init__(self, weights: Weights, config: Any, int8: bool) -> None:
        super().__init__()
        self.weights, self.config, self.int8 = weights, config, int8
        self.zero_points = self.op("Expand", _ZERO_POINT, self.op("Shape", "ids"))

    def project(self, states: str, weight: Floats) -> str:
        if not self.int8:
            return self.op("MatMul", states, weight.T)
        scales = np.maximum(np.abs(weight).max(axis=1), _TINY) / np.float32(_WEIGHT_LEVELS)
        levels = np.rint(weight.T / scales).astype(np.int8)
        peaks = self.op("ReduceMax", self.op("Abs", states), axes=[1])
        steps = self.op("Div", self.op("Max", peaks, _TINY), np.array(_TOKEN_LEVELS, np.float32))
        flat = self.op("Reshape", steps, np.array([-1]))
        tokens = self.op("QuantizeLinear", states, flat, self.zero_points, axis=0)
        one = np.array(1, np.float32)
        product = self.op("MatMulIntegerToFloat", tokens, levels, one, scales, _ZERO_POINT)
        return self.op("Mul", product, steps)

    def each_window(self, states: str, apply: Callable[[Graph, str], str]) -> str:
        """`apply` takes a window's rows, as a batch of one, and gives rows."""
        inner = Graph(prefix=f"{states}/")
        rows = make_tensor_value_info(f"{states}/rows", TensorProto.FLOAT, None)
        result = apply(inner, inner.op("Unsqueeze", rows.name, np.array([0])))
        body = inner.body([rows], inner.op("Squeeze", result, np.array([0])))
        windows = self.op("SplitToSequence", states, "lengths", axis=0)
        return self.op("ConcatFromSequence", self.op("SequenceMap", windows, body=body), axis=0)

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
        places = self.op("Gather", positions + segments[0], "positions")
        return self.normalise(self.op("Cast", tokens, to=TensorProto.FLOAT), places, "embeddings")

    def close_block(self, states: str, skip: str, block: str) -> str:
        projected = self.project(states, self.weights[f"{block}.dense.weight"])
        shifted = self.op("Add", projected, self.weights[f"{block}.dense.bias"])
        return self.normalise(shifted, skip, block)

    def layer(self, states: str, layer: str) -> str:
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        weight, bias = (
            np.concatenate([self.weights[f"{part}.{kind}"] for part in parts])
            for kind in ("weight", "bias")
        )

        def attend(graph: Graph, window: str) -> str:
            edges = np.arange(4)[:, None] * self.config.hidden_size
            thirds = (
                graph.op("Slice", window, edges[at], edges[at + 1], np.array([2]))
                for at in range(3)
            )
            heads = self.config.num_attention_heads
            return graph.op("MultiHeadAttention", *thirds, bias, num_heads=heads)

        attended = self.each_window(self.project(states, weight), attend)
        states = self.close_block(attended, states, f"{layer}.attention.output")
        inner = f"{layer}.intermediate.dense"
        widened = self.project(states, self.weights[f"{inner}.weight"])
        activated = self.op("BiasGelu", widened, self.weights[f"{inner}.bias"])
        return self.close_block(activated, states, f"{layer}.output")


def encoder_graph(
    weights: Weights, config: Any, head: Weights | None, *, int8: bool
) -> onnx.ModelProto:
    """A row for each window: its mean vector or, with a head, its logits."""
    graph = _EncoderGraph(weights, config, int8)
    states = graph.embed()
    for number in range(config.num_hidden_layers):
        states = graph.layer(states, f"encoder.layer.{number}")

    def pool(inner: Graph, window: str) -> str:
        mean = inner.op("ReduceMean", window, axes=[1])
        if head is None:
            return mean
        return inner.op("Add", inner.op("MatMul", mean, head["weight"].T), head["bias"])

    graph.op("Identity", graph.each_window(states, pool), name="output")
    sizes = {"ids": "tokens", "positions": "tokens", "lengths": "windows"}
    return graph.model(
        *(make_tensor_value_info(name, TensorProto.INT64, [size]) for name, size in sizes.items())
    )
