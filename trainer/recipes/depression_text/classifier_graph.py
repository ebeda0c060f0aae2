"""A fitted classifier as ONNX: `vector` [1, width] in, and the score last in the last output."""

from typing import Any

import numpy as np
import onnx
from scipy import sparse
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.utils.extmath import row_norms

from trainer.recipes.depression_text.classifiers import WITH_MARGIN, ClassifierName
from trainer.recipes.depression_text.graph import OPSET, Graph


def _floats(values: Any) -> Any:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, np.float32)


def _products(graph: Graph, support: Any) -> str:
    """The input's product with each support vector. skl2onnx would store sparse ones in full."""
    if not sparse.issparse(support):
        return graph.op("MatMul", "vector", _floats(support).T)
    cells = support.tocoo()
    terms = graph.op("Gather", "vector", cells.col.astype(np.int32), axis=1)
    weighted = graph.op("Mul", terms, _floats(cells.data))
    totals = np.zeros((1, support.shape[0]), np.float32)
    rows = cells.row.astype(np.int32)[None]
    return graph.op("ScatterElements", totals, rows, weighted, axis=1, reduction="add")


def _kernel(graph: Graph, svm: Any) -> str:
    products = _products(graph, svm.support_vectors_)
    if svm.kernel == "rbf":
        own = graph.op("ReduceSumSquare", "vector")
        squares = graph.op("Add", own, _floats(row_norms(svm.support_vectors_, squared=True)))
        distances = graph.op("Sub", squares, graph.op("Add", products, products))
        return graph.op("Exp", graph.op("Mul", distances, _floats(-svm.gamma)))
    scaled = graph.op("Mul", products, _floats(svm.gamma))
    if svm.kernel == "poly":
        return graph.op("Pow", scaled, _floats(svm.degree))
    return graph.op("Tanh", scaled)


def classifier_graph(name: ClassifierName, classifier: Any) -> onnx.ModelProto:
    width = classifier.n_features_in_
    if name not in WITH_MARGIN:
        model: onnx.ModelProto = to_onnx(
            classifier,
            initial_types=[("vector", FloatTensorType([1, width]))],
            options={"zipmap": False},
            target_opset={"": OPSET, "ai.onnx.ml": 3},
        )
        return model
    graph = Graph()
    if name == "logistic" or classifier.kernel == "linear":
        features, weights = "vector", classifier.coef_
    else:
        features, weights = _kernel(graph, classifier), classifier.dual_coef_
    margin = graph.op("MatMul", features, _floats(weights).T)
    graph.op("Add", margin, _floats(classifier.intercept_), name="output")
    row = onnx.helper.make_tensor_value_info("vector", onnx.TensorProto.FLOAT, [1, "length"])
    return graph.model(row)
