"""Storing a weight matrix and multiplying by it, in 8 bits or in full. A row is a token."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from trainer.recipes.summarizer.graph import Graph

Floats = NDArray[np.float32]

LARGEST_BLOCK = 256
MIDDLE = 128
TINY = 1e-12
# Only signed weights get the fast kernel. Without VNNI, it adds each two neighbours' products in 16
# bits, which overflow if the two weights add up to more than this.
LARGEST_PAIR = 128


@dataclass(frozen=True)
class Matrix:
    name: str
    weight: Floats  # Outputs by inputs.
    bias: Floats
    typical_rows: Floats | None = None


class FloatMath:
    """Exact, for comparing a graph with its checkpoint."""

    stored_type: int = TensorProto.FLOAT
    row_count: str | None = None
    """Set it if every matrix gets as many rows, so that it is found once."""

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

    def linear(self, graph: Graph, rows: str, matrix: Matrix, zero: int = MIDDLE) -> str:
        """`zero` is the level that stands for 0. A low one suits rows with no large negatives."""
        if matrix.typical_rows is not None and zero == MIDDLE:
            rows, matrix = _smoothed(graph, rows, matrix, matrix.typical_rows)
        step, zero_point = _step(graph, rows, zero), graph.constant(zero, np.uint8)
        steps = graph.reshape(step, -1)
        zeros = graph.node("Expand", zero_point, self.row_count or graph.node("Shape", steps))
        levels, scales = quantise_weights(matrix.weight)
        product = graph.node(
            "com.microsoft.MatMulIntegerToFloat",
            graph.node("QuantizeLinear", rows, steps, zeros, axis=0),
            graph.weight(f"{matrix.name}.columns", levels.T),
            graph.constant(1, np.float32),
            graph.weight(f"{matrix.name}.columns.scale", scales),
            zero_point,
        )
        return graph.node("Add", graph.node("Mul", product, step), _bias(graph, matrix))

    def lookup(self, graph: Graph, tokens: str, name: str, table: Floats) -> str:
        block = math.gcd(table.shape[1], LARGEST_BLOCK)
        blocks = table.reshape(len(table), -1, block)
        levels, scales = _quantise(blocks, np.abs(blocks).max(axis=-1))
        found = graph.node("Gather", graph.weight(name, levels), tokens)
        scale = graph.node("Gather", graph.weight(f"{name}.scale", scales[..., None]), tokens)
        scaled = graph.node("Mul", graph.node("Cast", found, to=TensorProto.FLOAT), scale)
        return graph.node("Flatten", scaled, axis=1)

    def store(self, graph: Graph, values: str) -> str:
        return graph.node("QuantizeLinear", values, *_unit_range(graph))

    def multiply_stored(self, graph: Graph, rows: str, stored: str) -> str:
        return graph.node("com.microsoft.DynamicQuantizeMatMul", rows, stored, *_unit_range(graph))


def _step(graph: Graph, rows: str, zero: int) -> str:
    """What one level stands for in each row. If that is 0, so is the row's product."""

    def share(operator: str, values: str, levels: int) -> str:
        end = graph.node(operator, values, graph.constant([1]))
        return graph.node("Mul", end, graph.constant(1 / levels, np.float32))

    if zero == MIDDLE:
        return share("ReduceMax", graph.node("Abs", rows), 255 - zero)
    return graph.node("Max", share("ReduceMax", rows, 255 - zero), share("ReduceMin", rows, -zero))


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


def quantise_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Levels, and a scale for each output. Rounding adds at most one to a pair's 127."""
    pairs = np.abs(weight[:, 1:] + weight[:, :-1]).max(axis=1)
    return _quantise(weight, np.maximum(np.abs(weight).max(axis=1), pairs))


def _quantise(values: Floats, peaks: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = (np.maximum(peaks, TINY) / (LARGEST_PAIR - 1)).astype(np.float32)
    return np.rint(values / scales[..., None]).astype(np.int8), scales
