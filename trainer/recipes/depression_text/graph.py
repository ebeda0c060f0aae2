"""An ONNX graph written one operator at a time, from one row in to one row out."""

from typing import Any

import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

OPSET = 17
_FUSED = ("Attention", "BiasGelu")
_FUSED_DOMAIN = "com.microsoft"


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], name: str = "", **attributes: Any) -> str:
        """Add an operator, and give the name of its result. An array becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{kind}_{len(self._nodes)}"
        domain = _FUSED_DOMAIN if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, names, [name], name, domain=domain, **attributes))
        return name

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def model(self, input_name: str, input_type: int) -> onnx.ModelProto:
        """The model whose result is the operator named "output"."""
        body = helper.make_graph(
            self._nodes,
            "quartet",
            [helper.make_tensor_value_info(input_name, input_type, [1, "length"])],
            [helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, None])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_FUSED_DOMAIN, 1)]
        return helper.make_model(body, opset_imports=opsets, ir_version=9)
