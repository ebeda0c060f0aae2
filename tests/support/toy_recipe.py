"""A recipe that trains in milliseconds, for QUARTET_RECIPE_MODULES: a ridge line in ONNX.

With TOY_LOG set, each step appends a line there. With TOY_HOLD set, a trial whose number of
predecessors is TOY_HOLD_AFTER or more waits for as long as that file exists.
"""

import json
import os
import signal
import time
from pathlib import Path
from typing import Literal

import numpy as np

from core.tables import open_table
from trainer.recipes.base import Evaluation, Fitted, Recipe, RecipeOptions
from trainer.search import Categorical, Float

FOLDS = 3
FAULTS = ["none", "raise", "nan", "hang", "die"]


def write_line_data(path, slope=3.0, rows=60):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, rows)
    y = slope * x + rng.normal(0, 0.1, rows)
    path.write_text("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    return path


def logged(path, step):
    lines = path.read_text().splitlines() if path.exists() else []
    return [entry for entry in map(json.loads, lines) if entry["step"] == step]


def _log(step, **facts):
    if path := os.environ.get("TOY_LOG"):
        with Path(path).open("a") as file:
            print(json.dumps({"step": step, "pid": os.getpid(), **facts}), file=file)


class Line:
    def __init__(self, folder):
        from core.sessions import open_session

        self.session = open_session(folder / "model.onnx")

    def predict(self, x):
        return self.session.run(None, {"x": np.asarray(x, dtype=np.float64)})[0]

    def probe(self, sample):
        return self.predict([sample]).tolist()


def load(folder, manifest):
    return Line(folder)


def write_line(folder, slope):
    from onnx import TensorProto, helper, save

    x, y = (helper.make_tensor_value_info(name, TensorProto.DOUBLE, [None]) for name in "xy")
    weight = helper.make_tensor("slope", TensorProto.DOUBLE, [], [slope])
    graph = helper.make_graph([helper.make_node("Mul", ["x", "slope"], ["y"])], "line", [x], [y])
    graph.initializer.append(weight)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    save(model, folder / "model.onnx")


class ToyOptions(RecipeOptions):
    faults: bool = False
    flaw: Literal["none", "export", "wrong_sign", "slow_prepare", "slow_fit"] = "none"
    backbone: str = "toy/default"
    checkpoint: Path | None = None


class ToyRecipe(Recipe):
    name = "toy/line"
    description = "A line through the origin."
    columns = {"x": "The input.", "y": "The target."}  # noqa: RUF012
    options_type = ToyOptions
    optimizer = "ga"
    metric = "mse"
    higher_is_better = False
    baseline_name = "the mean"
    model_name = "toy/line"

    def space(self):
        if self.options.faults:
            return {"fault": Categorical(FAULTS)}
        return {"ridge": Float(1e-3, 1e3, log=True), "gain": Float(0, 2)}

    def defaults(self):
        return {"ridge": 10.0, "gain": 1.0, "fault": "none"}

    def read(self, files):
        points = []
        for file in files:
            with open_table(file, expect=["x", "y"]) as table:
                columns = [table.require("x"), table.require("y")]
                points += [[table.number(row, column) for column in columns] for row in table]
        self.rows.read += len(points)
        if gaps := sum(None in point for point in points):
            self.rows.dropped["an empty cell"] += gaps
        points = [point for point in points if None not in point]
        self.rows.labels.update("rising" if y > 0 else "falling" for _, y in points)
        return np.array(points, dtype=float)

    def split(self, data, seed):
        return np.split(np.random.default_rng(seed).permutation(data), [len(data) * 3 // 4])

    def prepare(self, development, context):
        if self.options.flaw == "slow_prepare":
            time.sleep(3600)

        def make(folder):
            _log("features")
            np.save(folder / "points.npy", development)

        return np.load(context.once("folds", make) / "points.npy")

    def trial(self, prepared, params, context):
        _log("start", params=params, nice=os.nice(0))
        _hold()
        match params["fault"]:
            case "raise":
                raise RuntimeError("a private value")
            case "nan":
                yield float("nan")
            case "hang":
                time.sleep(3600)
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
        for fold in range(FOLDS):
            is_test = np.arange(len(prepared)) % FOLDS == fold
            x, y = prepared[is_test].T
            yield np.mean((_slope(prepared[~is_test], params) * x - y) ** 2)

    def fit(self, development, params, weights, context):
        if self.options.flaw == "slow_fit":
            time.sleep(3600)
        slope = _slope(development, params) * (-1 if self.options.flaw == "wrong_sign" else 1)
        write_line(weights, slope + (self.options.flaw == "export"))
        return Fitted(kind="line", samples=[0.5], source=slope, credits=["Made-up points"])

    def load(self, folder, manifest):
        return load(folder, manifest)

    def deviation(self, fitted, served, held_out):
        return np.abs(served.predict(held_out[:, 0]) - fitted.source * held_out[:, 0]).max()

    def evaluate(self, served, held_out):
        errors = (served.predict(held_out[:, 0]) - held_out[:, 1]) ** 2
        worst = ("The worst point.", ["Squared error"], [[errors.max()]])
        metrics = {"mse": errors.mean(), "undefined": float("nan")}
        return Evaluation(metrics, {"mse": (errors.min(), errors.max())}, tables=[worst])

    def baseline(self, development, held_out):
        return Evaluation({"mse": np.mean((held_out[:, 1] - development[:, 1].mean()) ** 2)})


def _slope(points, params):
    x, y = points.T
    return float(params["gain"] * (x @ y) / (x @ x + params["ridge"]))


def _hold():
    if hold := os.environ.get("TOY_HOLD"):
        started = len(logged(Path(os.environ["TOY_LOG"]), "start"))
        if started > int(os.environ["TOY_HOLD_AFTER"]) and Path(hold).exists():
            _log("held")
            while Path(hold).exists():
                time.sleep(0.05)


RECIPES = (ToyRecipe,)
