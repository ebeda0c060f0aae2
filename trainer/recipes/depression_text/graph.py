"""An ONNX graph written one operator at a time, from named inputs to one output."""

from collections.abc import Sequence
from typing import Any

import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

OPSET = 17
_FUSED = ("BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention")
_FUSED_DOMAIN = "com.microsoft"


class Graph:
    def __init__(self, prefix: str = "") -> None:
        """A graph inside another needs a `prefix`, as their names must differ."""
        self._prefix = prefix
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], name: str = "", **attributes: Any) -> str:
        """Add an operator, and give the name of its result. An array becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{self._prefix}{kind}_{len(self._nodes)}"
        domain = _FUSED_DOMAIN if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, names, [name], name, domain=domain, **attributes))
        return name

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"{self._prefix}constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def body(self, inputs: Sequence[onnx.ValueInfoProto], output: str) -> onnx.GraphProto:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        return helper.make_graph(self._nodes, "quartet", inputs, [result], self._constants)

    def model(self, *inputs: onnx.ValueInfoProto) -> onnx.ModelProto:
        """The model whose result is the operator named "output"."""
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_FUSED_DOMAIN, 1)]
        return helper.make_model(self.body(inputs, "output"), opset_imports=opsets, ir_version=9)
