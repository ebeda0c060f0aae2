"""The paper's five classifiers: what the search may vary, and how each is fitted."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trainer.search.space import Categorical, Float, Integer, Params, Space

ClassifierName = Literal["tree", "logistic", "forest", "boosting", "svm"]
Matrix = Any  # Dense or sparse, float32, a row for each text.

WITH_MARGIN = ("logistic", "svm")
_CRITERION = Categorical(("gini", "entropy"))
_MIN_SPLIT = Integer(2, 40, log=True)
_DEEPEST = 200


@dataclass(frozen=True)
class Tuning:
    space: Space
    defaults: Params


TUNING: dict[ClassifierName, Tuning] = {
    "tree": Tuning(
        {
            "criterion": _CRITERION,
            "max_depth": Integer(2, _DEEPEST, log=True),
            "min_samples_split": _MIN_SPLIT,
        },
        {"criterion": "gini", "max_depth": _DEEPEST, "min_samples_split": 2},
    ),
    "logistic": Tuning({"C": Float(1e-3, 1e3, log=True)}, {"C": 1.0}),
    "forest": Tuning(
        {
            "n_estimators": Integer(20, 300, log=True),
            "criterion": _CRITERION,
            "max_depth": Integer(4, _DEEPEST, log=True),
            "min_samples_split": _MIN_SPLIT,
        },
        {"n_estimators": 100, "criterion": "gini", "max_depth": _DEEPEST, "min_samples_split": 2},
    ),
    "boosting": Tuning(
        {
            "n_estimators": Integer(30, 300, log=True),
            "learning_rate": Float(0.02, 0.5, log=True),
            "max_depth": Integer(2, 8),
        },
        {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 3},
    ),
    # Gamma is a multiple of scikit-learn's "scale", so that one range suits all three vectors.
    "svm": Tuning(
        {
            "kernel": Categorical(("linear", "rbf", "poly", "sigmoid")),
            "C": Float(0.01, 100, log=True),
            "gamma": Float(0.01, 10, log=True),
            "degree": Integer(2, 5),
        },
        {"kernel": "rbf", "C": 1.0, "gamma": 1.0, "degree": 3},
    ),
}


def canonical(name: ClassifierName, params: Params) -> Params:
    if name != "svm":
        return params
    unused = {"linear": ("gamma", "degree"), "poly": ()}.get(str(params["kernel"]), ("degree",))
    return params | {key: TUNING["svm"].defaults[key] for key in unused}


def gamma_scale(vectors: Matrix) -> float:
    from sklearn.utils.extmath import row_norms

    rows, width = vectors.shape
    mean_square = float(row_norms(vectors, squared=True).sum()) / (rows * width)
    variance = mean_square - float(vectors.mean()) ** 2
    return 1 / (width * variance) if variance > 0 else 1.0


def fit_classifier(
    name: ClassifierName, params: Params, vectors: Matrix, labels: NDArray[np.int64], seed: int
) -> Any:
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    families: dict[str, tuple[Any, dict[str, Any]]] = {
        "tree": (DecisionTreeClassifier, {}),
        "logistic": (LogisticRegression, {"max_iter": 1000}),
        "forest": (RandomForestClassifier, {}),
        # Trying every column at every split takes minutes on 500 dense ones.
        "boosting": (GradientBoostingClassifier, {"max_features": "sqrt"}),
        "svm": (SVC, {}),
    }
    family, fixed = families[name]
    if name == "svm":
        params = params | {"gamma": float(str(params["gamma"])) * gamma_scale(vectors)}
    return family(**params, **fixed, random_state=seed).fit(vectors, labels)


def raw_scores(name: ClassifierName, classifier: Any, vectors: Matrix) -> NDArray[np.float64]:
    """What the exported graph gives: a margin where there is one, or else a share of the votes."""
    if name in WITH_MARGIN:
        return np.asarray(classifier.decision_function(vectors))
    return np.asarray(classifier.predict_proba(vectors)[:, 1])
