"""Decides whether a new version is good enough to go live."""

import contextlib
import logging
import math
from typing import Any

from core.errors import Problem
from core.samples import load_checked
from core.store import ModelStore, Pointer
from trainer.publishing.release import Assessment, Scores
from trainer.recipes.base import Evaluation
from trainer.recipes.registry import AnyRecipe

log = logging.getLogger(__name__)


def scores(name: str, evaluation: Evaluation) -> Scores:
    """Leaves out what is undefined, such as the AUC of one class, as JSON has no NaN."""
    return Scores(
        name=name,
        metrics={key: value for key, value in evaluation.metrics.items() if math.isfinite(value)},
        intervals={
            key: bounds
            for key, bounds in evaluation.intervals.items()
            if all(map(math.isfinite, bounds))
        },
    )


def assess(
    recipe: AnyRecipe,
    evaluation: Evaluation,
    parts: tuple[Any, Any],
    deviation: float,
    store: ModelStore,
) -> Assessment:
    candidate = scores("the new version", evaluation)
    if recipe.metric not in candidate.metrics:
        raise Problem(422, "unscorable", f"{recipe.metric} is undefined on the held-out data.")
    baseline = scores(f"the baseline ({recipe.baseline_name})", recipe.baseline(*parts))
    rivals = [baseline] if recipe.answers_by_default else []

    pointer = store.pointer(recipe.model_name)
    live = _score_live(recipe, pointer, parts[1], store) if pointer else None
    if live is not None:
        rivals.insert(0, live)

    passed, reason = _judge(recipe, candidate.metrics[recipe.metric], rivals)
    return Assessment(
        metric=recipe.metric,
        higher_is_better=recipe.higher_is_better,
        candidate=candidate,
        baseline=baseline,
        live=live,
        live_version=pointer.version if pointer else None,
        export_deviation=deviation,
        passed=passed,
        reason=reason,
    )


def _score_live(
    recipe: AnyRecipe, pointer: Pointer, held_out: Any, store: ModelStore
) -> Scores | None:
    """Score what a service would serve: the newest version once live that is not broken."""
    for version in [pointer.version, *pointer.previous]:
        name = f"the live version ({version})"
        try:
            served = None
            with contextlib.suppress(Problem):
                served = load_checked(recipe.load, *store.fetch(recipe.model_name, version))
            if served is not None:
                return scores(name, recipe.evaluate(served, held_out))
        except Exception:
            log.exception("Version %s could not be scored", version)
            return Scores(name=name, metrics={}, intervals={})
    return None


def _judge(recipe: AnyRecipe, score: float, rivals: list[Scores]) -> tuple[bool, str]:
    opening = f"On held-out data its {recipe.metric} is {score:.4g}"
    matched = []
    for rival in rivals:
        if (other := rival.metrics.get(recipe.metric)) is None:
            return False, f"{opening}, but {rival.name} could not be scored on the same data."
        if score < other if recipe.higher_is_better else score > other:
            return False, f"{opening}, worse than the {other:.4g} of {rival.name}."
        matched.append(f"the {other:.4g} of {rival.name}")
    if not matched:
        return True, f"{opening}, and no version is live."
    return True, f"{opening}, no worse than {' or '.join(matched)}."
