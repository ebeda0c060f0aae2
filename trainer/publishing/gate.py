"""Decides whether a new version is good enough to go live."""

import logging
import math
from typing import Any

from core.disk import DiskFull
from core.errors import Problem
from core.manifest import Manifest
from core.samples import load_checked
from core.store import DamagedPointer, ModelStore, Pointer
from trainer.publishing.release import Assessment, Scores, confounds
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


def examine(name: str, recipe: AnyRecipe, served: Any, evaluation: Evaluation) -> Scores:
    found = scores(name, evaluation)
    found.behaviours = {
        behaviour: float(share) if math.isfinite(share) else 0.0
        for behaviour, share in recipe.behaviours(served).items()
    }
    found.outputs = sorted(recipe.outputs(served))
    return found


def assess(
    recipe: AnyRecipe,
    manifest: Manifest,
    candidate: Scores,
    parts: tuple[Any, Any],
    deviation: float,
    store: ModelStore,
) -> Assessment:
    if recipe.metric not in candidate.metrics:
        raise Problem(422, "unscorable", f"{recipe.metric} is undefined on the held-out data.")
    baseline = scores(f"the baseline ({recipe.baseline_name})", recipe.baseline(*parts))
    rivals = [baseline] if recipe.answers_by_default else []
    objections = [f"It is confounded. {message}" for message in confounds(manifest)]

    pointer = None
    try:
        pointer = store.pointer(recipe.model_name)
    except DamagedPointer as damage:
        objections.append(damage.detail)
    live = _score_live(recipe, pointer, parts[1], store) if pointer else None
    if live is not None:
        rivals.insert(0, live)
        objections += _losses(candidate, live)

    is_no_worse, comparison = _judge(recipe, candidate.metrics[recipe.metric], rivals)
    return Assessment(
        metric=recipe.metric,
        higher_is_better=recipe.higher_is_better,
        candidate=candidate,
        baseline=baseline,
        live=live,
        live_version=pointer.version if pointer else None,
        export_deviation=deviation,
        passed=is_no_worse and not objections,
        reason=" ".join([*objections, comparison]),
    )


def _score_live(
    recipe: AnyRecipe, pointer: Pointer, held_out: Any, store: ModelStore
) -> Scores | None:
    """Score what a service would serve: the newest version once live that is not broken."""
    for version in [pointer.version, *pointer.previous]:
        name = f"the live version ({version})"
        try:
            if (served := _load_if_whole(recipe, version, store)) is not None:
                return examine(name, recipe, served, recipe.evaluate(served, held_out))
        except Exception:
            log.exception("Version %s could not be scored", version)
            return Scores(name=name, metrics={}, intervals={})
    return None


def _load_if_whole(recipe: AnyRecipe, version: str, store: ModelStore) -> Any:
    try:
        return load_checked(recipe.load, *store.fetch(recipe.model_name, version))
    except DiskFull:  # The services, with disks of their own, may well be serving it.
        raise
    except Problem:
        return None


def _losses(candidate: Scores, live: Scores) -> list[str]:
    losses = []
    if lacking := [output for output in live.outputs if output not in candidate.outputs]:
        losses.append(f"It lacks what the live version has: {', '.join(lacking)}.")
    worse = [
        f"{behaviour} ({own:.0%} right, against {share:.0%})"
        for behaviour, share in live.behaviours.items()
        if (own := candidate.behaviours.get(behaviour, 0)) < share
    ]
    if worse:
        losses.append(f"It does worse than the live version on made-up cases: {'; '.join(worse)}.")
    return losses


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
        return True, f"{opening}, with no live version to compare."
    return True, f"{opening}, no worse than {' or '.join(matched)}."
