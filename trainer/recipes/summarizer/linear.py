"""Storing a weight matrix and multiplying by it, in 8 bits or in full. A row is a token."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from trainer.recipes.summarizer.graph import Graph

Floats = NDArray[np.float32]

LARGEST_BLOCK = 256
MIDDLE = 128
TINY = 1e-12
SAFE_LEVELS = 64  # With more, the signed kernel saturates on a CPU without VNNI.


@dataclass(frozen=True)
class Matrix:
    name: str
    weight: Floats  # Outputs by inputs.
    bias: Floats
    typical_rows: Floats | None = None


class FloatMath:
    """Exact, for comparing a graph with its checkpoint."""

    stored_type: int = TensorProto.FLOAT

    def linear(self, graph: Graph, rows: str, matrix: Matrix, zero: int = MIDDLE) -> str:
        weight = graph.weight(f"{matrix.name}.rows", matrix.weight)
        return graph.node("Gemm", rows, weight, _bias(graph, matrix), transB=1)

    def lookup(self, graph: Graph, tokens: str, name: str, table: Floats) -> str:
        return graph.node("Gather", graph.weight(name, table), tokens)

    def store(self, graph: Graph, values: str) -> str:
        """Keep values from -1 to 1 for `multiply_stored`."""
        return values

    def multiply_stored(self, graph: Graph, rows: str, stored: str) -> str:
        return graph.node("MatMul", rows, stored)


class Int8Math(FloatMath):
    """Each row has its own scale, and the sums are integers: no row depends on another."""

    stored_type = TensorProto.UINT8

    def __init__(self, *, full_range: bool) -> None:
        """Weights in the `full_range` are more exact, and slower on a CPU without VNNI."""
        self._full_range = full_range

    def linear(self, graph: Graph, rows: str, matrix: Matrix, zero: int = MIDDLE) -> str:
        """`zero` is the level that stands for 0. A low one suits rows with no large negatives."""
        if matrix.typical_rows is not None and zero == MIDDLE:
            rows, matrix = _smoothed(graph, rows, matrix, matrix.typical_rows)
        levels, scales = _quantise(matrix.weight, 127 if self._full_range else SAFE_LEVELS)
        stored = _unsigned(levels) if self._full_range else levels
        axis = graph.constant([1])
        high, low = graph.node("ReduceMax", rows, axis), graph.node("ReduceMin", rows, axis)
        step = graph.node(
            "Max",
            graph.node("Mul", high, graph.constant(1 / (255 - zero), np.float32)),
            graph.node("Mul", low, graph.constant(-1 / zero, np.float32)),
            graph.constant(TINY, np.float32),
        )
        steps, zero_point = graph.reshape(step, -1), graph.constant(zero, np.uint8)
        zeros = graph.node("Expand", zero_point, graph.node("Shape", steps))
        product = graph.node(
            "com.microsoft.MatMulIntegerToFloat",
            graph.node("QuantizeLinear", rows, steps, zeros, axis=0),
            graph.weight(f"{matrix.name}.columns", stored.T),
            graph.constant(1, np.float32),
            graph.weight(f"{matrix.name}.columns.scale", scales),
            zero_point,
            graph.constant(MIDDLE, np.uint8) if self._full_range else "",
        )
        return graph.node("Add", graph.node("Mul", product, step), _bias(graph, matrix))

    def lookup(self, graph: Graph, tokens: str, name: str, table: Floats) -> str:
        block = math.gcd(table.shape[1], LARGEST_BLOCK)
        levels, scales = _quantise(table.reshape(len(table), -1, block))
        found = graph.node("Gather", graph.weight(name, levels), tokens)
        scale = graph.node("Gather", graph.weight(f"{name}.scale", scales[..., None]), tokens)
        scaled = graph.node("Mul", graph.node("Cast", found, to=TensorProto.FLOAT), scale)
        return graph.node("Flatten", scaled, axis=1)

    def store(self, graph: Graph, values: str) -> str:
        return graph.node("QuantizeLinear", values, *_unit_range(graph))

    def multiply_stored(self, graph: Graph, rows: str, stored: str) -> str:
        return graph.node("com.microsoft.DynamicQuantizeMatMul", rows, stored, *_unit_range(graph))


def _smoothed(graph: Graph, rows: str, matrix: Matrix, typical: Floats) -> tuple[str, Matrix]:
    """A few large channels would leave the rest few levels, so the weights take on part of them.

    SmoothQuant (Xiao et al. 2023), about each channel's mean. The product is unchanged.
    """
    mean, spread = typical.mean(axis=0), typical.std(axis=0)
    spread = np.maximum(spread, max(np.median(spread), TINY))
    factor = np.sqrt(spread / spread.min())
    centred = graph.node("Sub", rows, graph.weight(f"{matrix.name}.mean", mean))
    smooth = graph.node("Div", centred, graph.weight(f"{matrix.name}.factor", factor))
    return smooth, Matrix(matrix.name, matrix.weight * factor, matrix.bias + matrix.weight @ mean)


def _unit_range(graph: Graph) -> tuple[str, str]:
    return graph.constant(1 / 127, np.float32), graph.constant(MIDDLE, np.uint8)


def _bias(graph: Graph, matrix: Matrix) -> str:
    return graph.weight(f"{matrix.name}.bias", matrix.bias)


def _unsigned(levels: NDArray[np.int8]) -> NDArray[np.uint8]:
    return levels.view(np.uint8) + np.uint8(MIDDLE)


def _quantise(values: Floats, levels: int = 127) -> tuple[NDArray[np.int8], NDArray[Any]]:
    """Symmetric, with one scale along the last axis."""
    scales = np.maximum(np.abs(values).max(axis=-1), TINY) / levels
    return np.rint(values / scales[..., None]).astype(np.int8), scales
