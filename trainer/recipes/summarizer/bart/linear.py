"""Three ways to store a weight matrix and multiply by it. Inputs have one row for each token."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from trainer.recipes.summarizer.bart.graph import Graph

Floats = NDArray[np.float32]

LARGEST_BLOCK = 256
ZERO_POINT = 128
TINY = 1e-12
SAFE_LEVELS = 64  # With more, the column kernel saturates on a CPU without VNNI.


@dataclass(frozen=True)
class Matrix:
    name: str
    weight: Floats  # Outputs by inputs.
    bias: Floats


def float_linear(graph: Graph, rows: str, matrix: Matrix) -> str:
    weight = graph.weight(matrix.name, matrix.weight)
    return graph.node("Gemm", rows, weight, _bias(graph, matrix), transB=1)


def float_lookup(graph: Graph, tokens: str, table: Matrix) -> str:
    return graph.node("Gather", graph.weight(table.name, table.weight), tokens)


def column_int8_linear(graph: Graph, rows: str, matrix: Matrix) -> str:
    """One scale for each output: the fastest kernel for hundreds of rows."""
    levels, scales = _quantise(matrix.weight, SAFE_LEVELS)
    weight = graph.weight(matrix.name, levels.T)
    scale = graph.weight(f"{matrix.name}.scale", scales)
    # The kernel has one scale for its whole input, and a few tokens have values 30 times the
    # others'. So each row is brought to the same peak first.
    peak = graph.node("ReduceMax", graph.node("Abs", rows), graph.constant([1]))
    peak = graph.node("Max", peak, graph.constant(TINY, np.float32))
    levelled = graph.node("Div", rows, peak)
    product = graph.node("com.microsoft.DynamicQuantizeMatMul", levelled, weight, scale)
    return graph.node("Add", graph.node("Mul", product, peak), _bias(graph, matrix))


def block_int8_linear(graph: Graph, rows: str, matrix: Matrix) -> str:
    """One scale for each block of a row: the fastest kernel for a few rows.

    It quantises its input by block too, so a token's result does not depend on its neighbours.
    """
    outputs, inputs = matrix.weight.shape
    return graph.node(
        "com.microsoft.MatMulNBits",
        rows,
        *_blocks(graph, matrix),
        "",
        "",
        _bias(graph, matrix),
        K=inputs,
        N=outputs,
        bits=8,
        block_size=_block_size(matrix),
        accuracy_level=4,  # Multiply in int8.
    )


def block_int8_lookup(graph: Graph, tokens: str, table: Matrix) -> str:
    levels, scales = (graph.node("Gather", part, tokens) for part in _blocks(graph, table))
    floats = graph.node("Cast", levels, to=TensorProto.FLOAT)
    centred = graph.node("Sub", floats, graph.constant(ZERO_POINT, np.float32))
    scaled = graph.node("Mul", centred, graph.node("Unsqueeze", scales, graph.constant([-1])))
    return graph.reshape(scaled, 0, 0, -1)


def _bias(graph: Graph, matrix: Matrix) -> str:
    return graph.weight(f"{matrix.name}.bias", matrix.bias)


def _block_size(matrix: Matrix) -> int:
    return math.gcd(matrix.weight.shape[1], LARGEST_BLOCK)


def _blocks(graph: Graph, matrix: Matrix) -> tuple[str, str]:
    levels, scales = _quantise(matrix.weight.reshape(len(matrix.weight), -1, _block_size(matrix)))
    unsigned = levels.view(np.uint8) + np.uint8(ZERO_POINT)
    return graph.weight(matrix.name, unsigned), graph.weight(f"{matrix.name}.scale", scales)


def _quantise(values: Floats, levels: int = 127) -> tuple[NDArray[np.int8], NDArray[Any]]:
    """Symmetric, with one scale along the last axis."""
    scales = np.maximum(np.abs(values).max(axis=-1), TINY) / levels
    return np.rint(values / scales[..., None]).astype(np.int8), scales
