"""A forest as small arrays, and those arrays as an ONNX graph."""

from pathlib import Path
from typing import Any

import numpy as np

TREES_FILE = "trees.npz"
_LEAF = -1


def save_trees(forest: Any, path: Path) -> None:
    """One row for each node. `number` is a branch's threshold, or a leaf's score."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    left = np.concatenate([tree.children_left for tree in trees])
    thresholds = np.concatenate([tree.threshold for tree in trees])
    scores = np.concatenate([tree.value[:, 0, -1] for tree in trees])
    # Rounded down, a threshold sends every float32 the same way as it does in scikit-learn.
    rounded = thresholds.astype(np.float32)
    rounded = np.where(rounded > thresholds, np.nextafter(rounded, np.float32("-inf")), rounded)
    np.savez_compressed(
        path,
        sizes=np.array([tree.node_count for tree in trees]),
        left=left.astype(np.int16),
        right=np.concatenate([tree.children_right for tree in trees]).astype(np.int16),
        feature=np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.uint8),
        number=np.where(left == _LEAF, scores.astype(np.float16), rounded),
    )


def export_trees(source: Path, feature_count: int, target: Path) -> None:
    from onnx import TensorProto, helper

    with np.load(source) as stored:
        sizes, left, right, feature, number = (
            stored[name] for name in ("sizes", "left", "right", "feature", "number")
        )
    tree = np.repeat(np.arange(len(sizes)), sizes)
    node = np.concatenate([np.arange(size) for size in sizes])
    leaf = left == _LEAF
    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["features"],
        ["scores"],
        domain="ai.onnx.ml",
        n_targets=1,
        aggregate_function="AVERAGE",
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_featureids=feature.tolist(),
        nodes_values=number.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_truenodeids=left.clip(0).tolist(),
        nodes_falsenodeids=right.clip(0).tolist(),
        target_treeids=tree[leaf].tolist(),
        target_nodeids=node[leaf].tolist(),
        target_ids=[0] * int(leaf.sum()),
        target_weights=number[leaf].tolist(),
    )
    graph = helper.make_graph(
        [ensemble],
        "forest",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, feature_count])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    target.write_bytes(
        helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
    )
