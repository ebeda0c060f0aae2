"""A real ONNX model that multiplies by a factor, small enough to publish by the dozen."""

import numpy as np
from onnx import TensorProto, helper, save

from core.manifest import Manifest, Sample
from core.sessions import open_session
from tests.support.stack import publish

NAME = "phq9/scale"


class Scale:
    def __init__(self, folder, manifest):
        self.session = open_session(folder / "model.onnx", threads=1)

    def probe(self, sample):
        return float(self.session.run(None, {"x": np.float32([sample])})[0][0])


def write_scale(folder, factor):
    folder.mkdir(parents=True, exist_ok=True)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    weight = helper.make_tensor("factor", TensorProto.FLOAT, [1], [factor])
    graph = helper.make_graph(
        [helper.make_node("Mul", ["x", "factor"], "y")], "g", [x], [y], [weight]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    save(model, folder / "model.onnx")


def publish_scale(store, scratch, factor, *, claimed=None, promote=True):
    folder = scratch / f"scale-{factor}"
    write_scale(folder, factor)
    sample = Sample(input=1.0, output=float(claimed or factor))
    return publish(store, folder, Manifest(name=NAME, kind="scale", samples=[sample]), promote)


def damage(store, version):
    folder, _ = store.fetch(NAME, version)
    (folder / "model.onnx").write_bytes(b"half")
