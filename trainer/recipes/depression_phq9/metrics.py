"""How well a model bands incomplete forms, bands complete ones, and screens."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from services.depression_phq9.features import Forms
from services.depression_phq9.instrument import CUT_OFF, ITEMS, SEVERITIES
from services.depression_phq9.model import Estimator
from services.depression_phq9.screening import step
from trainer.recipes.depression_phq9.data import bands_of, hide

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]
Predict = Callable[[Forms], Floats]

CALIBRATION_BINS = 15
_MASK_SEED = 0  # Every version and the baseline see the same hidden answers.


def hidden_answers(forms: Forms, missing: int | None, rows: int) -> tuple[Forms, Labels]:
    """Forms, repeated to about `rows`, less `missing` answers each (None: 1 to 8), and bands."""
    rng = np.random.default_rng(_MASK_SEED)
    forms = forms[np.tile(np.arange(len(forms)), max(1, round(rows / len(forms))))]
    counts = rng.integers(1, ITEMS, len(forms)) if missing is None else missing
    return hide(forms, counts, rng), bands_of(forms)


def log_losses(probabilities: Floats, bands: Labels) -> Floats:
    return np.asarray(-np.log(probabilities[np.arange(len(bands)), bands].clip(min=1e-12)))


def reliability(probabilities: Floats, bands: Labels) -> tuple[Floats, Floats, Floats]:
    """For each bin of the top band's probability: its share of forms, mean, and accuracy."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    _, bins, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    right = np.bincount(bins, probabilities.argmax(axis=1) == bands)
    return sizes / len(bands), np.bincount(bins, confidence) / sizes, right / sizes


def calibration_error(probabilities: Floats, bands: Labels) -> float:
    shares, confidence, accuracy = reliability(probabilities, bands)
    return float(shares @ abs(confidence - accuracy))


def confusion_matrix(probabilities: Floats, bands: Labels) -> Labels:
    """A row for each true band."""
    size = len(SEVERITIES)
    cells = bands * size + probabilities.argmax(axis=1)
    return np.bincount(cells, minlength=size**2).reshape(size, size)


def paper_metrics(probabilities: Floats, bands: Labels) -> dict[str, float]:
    """The paper's ten. Those of one band against the rest are averaged over the bands present."""
    from sklearn.metrics import matthews_corrcoef, precision_recall_fscore_support, roc_auc_score

    matrix, present = confusion_matrix(probabilities, bands), np.unique(bands)
    hits = matrix.diagonal()[present]
    actual, called = matrix.sum(axis=1)[present], matrix.sum(axis=0)[present]
    rejections = len(bands) - actual - called + hits

    def mean(part: Labels, whole: Labels) -> float:
        return float(np.mean(part / np.maximum(whole, 1)))

    precision, recall, f1, _ = precision_recall_fscore_support(
        bands, probabilities.argmax(axis=1), labels=present, average="macro", zero_division=0
    )
    areas = [roc_auc_score(bands == b, probabilities[:, b]) for b in present if len(present) > 1]
    return {
        "accuracy": float(hits.sum() / len(bands)),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "specificity": mean(rejections, len(bands) - actual),
        "mcc": float(matthews_corrcoef(bands, probabilities.argmax(axis=1))),
        "auc": float(np.mean(areas or 0.5)),
        "npv": mean(rejections, len(bands) - called),
        "fpr": mean(called - hits, len(bands) - actual),
        "fnr": mean(actual - hits, actual),
    }


def screen_metrics(model: Estimator, forms: Forms) -> dict[str, float]:
    """Put `/next`'s questions to each person, and compare its verdict with their whole form."""
    next_step = cache(lambda known: step(model, known))
    asked, verdicts = [], []
    for answers in forms.answers.tolist():
        known: list[int | None] = [None] * ITEMS
        while (found := next_step(tuple(known))).item is not None:
            known[found.item] = answers[found.item]
        asked.append(ITEMS - known.count(None))
        verdicts.append(found.positive)
    positive = forms.answers.sum(axis=1) >= CUT_OFF
    right = np.array(verdicts) == positive
    groups = {"screen_sensitivity": right[positive], "screen_specificity": right[~positive]}
    rates = {name: float(group.mean()) for name, group in groups.items() if len(group)}
    return {"screen_questions": float(np.mean(asked)), **rates}
