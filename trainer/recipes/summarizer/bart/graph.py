"""Writing an ONNX graph node by node, with its weights streamed to a file beside it."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

OPSETS = {"": 21, "com.microsoft": 1}
IR_VERSION = 10
ALIGNMENT = 64


class WeightFile:
    """Shared by the encoder and the decoder, so their common embedding is stored once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._tensors: dict[str, TensorProto] = {}

    def add(self, name: str, array: NDArray[Any]) -> TensorProto:
        if name not in self._tensors:
            self._file.write(bytes(-self._file.tell() % ALIGNMENT))
            tensor = TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
            )
            place = {
                "location": Path(self._file.name).name,
                "offset": self._file.tell(),
                "length": array.nbytes,
            }
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            self._file.write(np.ascontiguousarray(array).data)
            self._tensors[name] = tensor
        return self._tensors[name]


class Graph:
    """Values are known by their names, which every method takes and gives."""

    def __init__(self, weights: WeightFile) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._initializers: dict[str, TensorProto] = {}

    def input(self, name: str, kind: int, shape: list[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, shape: list[int | str]) -> str:
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def weight(self, name: str, array: NDArray[Any]) -> str:
        self._initializers[name] = self._weights.add(name, array)
        return name

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.int64) -> str:
        name = f"constant_{len(self._initializers)}"
        self._initializers[name] = numpy_helper.from_array(np.array(value, dtype), name)
        return name

    def node(
        self, operator: str, *inputs: str, outputs: list[str] | None = None, **attributes: Any
    ) -> str:
        """Add a node and give its first output. `operator` may start with a domain."""
        domain, _, kind = operator.rpartition(".")
        outputs = outputs or [f"{kind}_{len(self._nodes)}"]
        self._nodes.append(helper.make_node(kind, inputs, outputs, domain=domain, **attributes))
        return outputs[0]

    def reshape(self, value: str, *shape: int) -> str:
        return self.node("Reshape", value, self.constant(shape))

    def save(self, path: Path) -> None:
        initializers = list(self._initializers.values())
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, initializers)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        path.write_bytes(model.SerializeToString())
