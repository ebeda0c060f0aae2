"""Writing an ONNX graph node by node, with its weights streamed to a file beside it."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

OPSETS = {"": 21, "com.microsoft": 1}
IR_VERSION = 10
ALIGNMENT = 64
WEIGHTS_FILE = "weights.bin"

Shape = Sequence[int | str]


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
        self._numbers = count()
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._initializers: dict[str, TensorProto] = {}

    def input(self, name: str, kind: int, shape: Shape, optional: bool = False) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        if optional:
            empty = [size if isinstance(size, int) else 0 for size in shape]
            self._initializers[name] = helper.make_tensor(name, kind, empty, [])
        return name

    def output(self, name: str, value: str, kind: int = TensorProto.FLOAT) -> None:
        self.node("Identity", value, outputs=[name])
        self._outputs.append(helper.make_tensor_value_info(name, kind, None))

    def weight(self, name: str, array: NDArray[Any]) -> str:
        self._initializers[name] = self._weights.add(name, array)
        return name

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.int64) -> str:
        array = np.array(value, dtype)
        name = f"{array.dtype}:{array.tolist()}"
        self._initializers[name] = numpy_helper.from_array(array, name)
        return name

    def node(
        self, operator: str, *inputs: str, outputs: list[str] | None = None, **attributes: Any
    ) -> str:
        """Add a node and give its first output. `operator` may start with a domain."""
        domain, _, kind = operator.rpartition(".")
        outputs = outputs or [f"{kind}_{next(self._numbers)}"]
        self._nodes.append(helper.make_node(kind, inputs, outputs, domain=domain, **attributes))
        return outputs[0]

    def reshape(self, value: str, *shape: int) -> str:
        return self.node("Reshape", value, self.constant(shape))

    def split(self, value: str, parts: int, axis: int) -> list[str]:
        names = [f"Split_{next(self._numbers)}" for _ in range(parts)]
        self.node("Split", value, outputs=names, axis=axis, num_outputs=parts)
        return names

    def choose(self, condition: str, then: Callable[[], str], otherwise: Callable[[], str]) -> str:
        """Only the nodes that the chosen function adds are run."""
        branches = {"then_branch": self._branch(then), "else_branch": self._branch(otherwise)}
        return self.node("If", condition, outputs=None, **branches)

    def _branch(self, build: Callable[[], str]) -> onnx.GraphProto:
        outer, self._nodes = self._nodes, []
        result = helper.make_tensor_value_info(build(), TensorProto.FLOAT, None)
        inner, self._nodes = self._nodes, outer
        return helper.make_graph(inner, result.name, [], [result])

    def save(self, path: Path) -> None:
        initializers = list(self._initializers.values())
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, initializers)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        path.write_bytes(model.SerializeToString())
