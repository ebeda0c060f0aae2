"""A latent class model: kinds of people, within each of which the nine answers are independent.

It is a joint distribution over all forms, so any pattern of missing answers has an exact and
coherent estimate, and so does each "what if" that the adaptive screen weighs.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from services.depression_phq9.demographics import LEVELS, TRAITS
from services.depression_phq9.features import Forms
from services.depression_phq9.instrument import ITEMS, OPTIONS, SEVERITIES, TOP_TOTAL, UNANSWERED
from services.depression_phq9.model import BAND

Floats = NDArray[np.float64]
RESTARTS = 4  # Their classes are pooled, which evens out each one's local optimum.
EM_STEPS = 100
_DEMOGRAPHIC_PRIOR = 30  # People's worth of pull towards "this trait says nothing".


@dataclass(frozen=True)
class Mixture:
    shares: Floats  # [class]
    answers: Floats  # [class, item, answer]
    demographics: Floats  # [level, class], as log likelihood ratios

    def bands(self, form: NDArray[np.int64], demographics: NDArray[np.float32]) -> Floats:
        """By listing every way to complete the form: slow, and independent of the graph."""
        choices = [range(OPTIONS) if answer == UNANSWERED else [answer] for answer in form]
        completions = np.array(list(product(*choices)))
        prior = self.shares * np.exp(demographics @ self.demographics)
        chances = prior @ self.answers[:, np.arange(ITEMS), completions].prod(axis=2)
        bands = np.bincount(BAND[completions.sum(axis=1)], chances, len(SEVERITIES))
        return np.asarray(bands / bands.sum())


def fit_mixture(
    forms: Forms, classes: int, smoothing: float, demographic_weight: float, seed: int
) -> Mixture:
    rng = np.random.default_rng(seed)
    distinct, which, counts = np.unique(
        forms.answers, axis=0, return_inverse=True, return_counts=True
    )
    chosen = np.eye(OPTIONS, dtype=np.float32)[distinct].reshape(len(distinct), -1)
    levels = np.zeros((len(distinct), len(LEVELS)))
    np.add.at(levels, which, forms.demographics)
    parts = []
    for _ in range(RESTARTS):
        severity = rng.uniform(0, 2, (classes, 1, 1))
        noise = rng.normal(0, 0.7, (classes, ITEMS, OPTIONS))
        answers = _normalised(np.exp(noise - abs(np.arange(OPTIONS) - severity)), axis=2)
        shares = np.full(classes, 1 / classes)
        for _ in range(EM_STEPS):
            logs = chosen @ np.log(answers).reshape(classes, -1).T + np.log(shares)
            membership = _normalised(np.exp(logs), axis=1)
            people = membership * counts[:, None]
            shares = _normalised(people.sum(axis=0) + 0.01, axis=0)
            answers = _normalised((people.T @ chosen).reshape(answers.shape) + smoothing, axis=2)
        parts.append((shares / RESTARTS, answers, _likelihood_ratios(levels.T @ membership)))
    shares_of, answers_of, ratios_of = zip(*parts, strict=True)
    ratios = demographic_weight * np.concatenate(ratios_of, axis=1)
    return Mixture(np.concatenate(shares_of), np.concatenate(answers_of), ratios)


def _normalised(values: Floats, axis: int) -> Floats:
    return np.asarray(values / values.sum(axis=axis, keepdims=True))


def _likelihood_ratios(people: Floats) -> Floats:
    """From each level's people in each class. A level that nobody has gets no say."""
    ratios = np.zeros_like(people)
    for trait in TRAITS:
        rows = [row for row in map(LEVELS.index, trait.levels) if people[row].any()]
        overall = _normalised(people[rows].sum(axis=1, keepdims=True), axis=0)
        within = _normalised(people[rows] + _DEMOGRAPHIC_PRIOR * overall, axis=0)
        ratios[rows] = np.log(within / overall)
    return ratios


_GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
latent_classes (int64[N, 9] answers, float[N, LEVELS] demographics)
    => (float[N, 5] bands, float[N, 9, 4] items)
<int64[1] one = {1}, int64[3] by_item = {-1, 9, 4}>
{
    cells = Add(answers, offsets)
    each = Gather(log_likelihoods, cells)
    from_answers = ReduceSum<keepdims = 0>(each, one)
    from_demographics = Gemm(demographics, ratios, log_shares)
    logits = Add(from_answers, from_demographics)
    membership = Softmax(logits)
    flat_items = MatMul(membership, answer_chances)
    items = Reshape(flat_items, by_item)

    bits = Gather(missing_bits, cells)
    pattern = ReduceSum<keepdims = 0>(bits, one)
    by_class = Gather(missing_sums, pattern)
    row = Unsqueeze(membership, one)
    missing_sum = MatMul(row, by_class)

    points = Gather(answer_points, cells)
    given = ReduceSum<keepdims = 0>(points, one)
    to_band = Gather(band_of_sum, given)
    stacked = MatMul(missing_sum, to_band)
    bands = Squeeze(stacked, one)
}
"""


def write_graph(mixture: Mixture, path: Path) -> None:
    """Tables have a row for each item's four answers and for its being unanswered."""
    import onnx

    classes, states = len(mixture.shares), np.arange(OPTIONS + 1)
    logs = np.pad(np.log(mixture.answers), [(0, 0), (0, 0), (0, 1)])
    totals = np.arange(TOP_TOTAL + 1)
    tables = {
        "offsets": np.arange(ITEMS) * len(states),
        "log_likelihoods": logs.reshape(classes, -1).T,
        "ratios": mixture.demographics,
        "log_shares": np.log(mixture.shares),
        "answer_chances": mixture.answers.reshape(classes, -1),
        "missing_bits": np.outer(2 ** np.arange(ITEMS), states == UNANSWERED).ravel(),
        "missing_sums": _missing_sums(mixture.answers),
        "answer_points": np.tile(np.where(states == UNANSWERED, 0, states), ITEMS),
        "band_of_sum": np.eye(len(SEVERITIES))[BAND.take(totals[:, None] + totals, mode="clip")],
    }
    model = onnx.parser.parse_model(_GRAPH.replace("LEVELS", str(len(LEVELS))))
    for name, table in tables.items():
        typed = table.astype(np.float32 if table.dtype.kind == "f" else np.int64)
        model.graph.initializer.append(onnx.numpy_helper.from_array(typed, name))
    onnx.save(model, path)


def _missing_sums(answers: Floats) -> Floats:
    """For each of the 512 sets of missing items and each class, the distribution of their sum."""
    sums = np.zeros((1, len(answers), TOP_TOTAL + 1))
    sums[..., 0] = 1
    for item in range(ITEMS):
        shifted = (np.roll(sums, a, axis=2) * answers[:, item, [a]] for a in range(OPTIONS))
        sums = np.concatenate([sums, sum(shifted)])
    return sums
