"""Each optimiser beside random search and Optuna's TPE, at equal evaluations."""

import math
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import data_option, print_table, run_peer
from trainer.recipes.base import Context
from trainer.recipes.registry import build_recipe
from trainer.search import OPTIMIZERS, Float, Params, Space, minimize

Vector = NDArray[np.float64]
Objective = Callable[[Params], float]
Problem = tuple[Objective, Space, int]

KAGGLE_POSTS = "text/kaggle_reddit_cleaned.csv"
DIMENSIONS = 5
FUNCTION_TRIALS = 200
RECIPE_TRIALS = 40
RECIPE_ROWS = 200
RECIPE = "TF-IDF and SVM"


def _ackley(x: Vector) -> float:
    spread, ripple = np.sqrt(np.mean(x**2)), np.mean(np.cos(2 * np.pi * x))
    return float(20 + math.e - 20 * np.exp(-0.2 * spread) - np.exp(ripple))


# Each has its minimum, 0, at the origin, and is searched within this distance of it.
FUNCTIONS: dict[str, tuple[Callable[[Vector], float], float]] = {
    "Sphere": (lambda x: np.sum(x**2), 5.12),
    "Rosenbrock": (lambda x: np.sum(100 * (x[1:] - x[:-1] * (x[:-1] + 2)) ** 2 + x[:-1] ** 2), 2),
    "Rastrigin": (lambda x: np.sum(x**2 + 10 * (1 - np.cos(2 * np.pi * x))), 5.12),
    "Ackley": (_ackley, 32.768),
}


def shifted(name: str, seed: int) -> Problem:
    """The swarms drift towards the origin, so each seed puts the optimum somewhere else."""
    function, reach = FUNCTIONS[name]
    optimum = np.random.default_rng([seed, 2]).uniform(-0.8 * reach, 0.8 * reach, DIMENSIONS)
    space = {f"x{axis}": Float(-reach, reach) for axis in range(DIMENSIONS)}
    return lambda p: float(function(np.array([*p.values()]) - optimum)), space, FUNCTION_TRIALS


def problems(data: Path, seeds: int, only: str | None = None) -> Iterator[tuple[str, int, Problem]]:
    for name in [only] if only else FUNCTIONS:
        for seed in range(seeds):
            yield name, seed, shifted(name, seed)
    if only:
        return

    recipe = build_recipe("depression-text/tfidf", {"classifier": "svm"})
    texts = recipe.read([data / KAGGLE_POSTS])
    for seed in range(seeds):
        rows = np.random.default_rng(seed).choice(len(texts), RECIPE_ROWS, replace=False)
        with tempfile.TemporaryDirectory() as scratch:
            context = Context(seed, Path(scratch))
            folds = recipe.prepare([texts[row] for row in rows], context)

            def error(params: Params, folds: object = folds, context: Context = context) -> float:
                return 100 * statistics.fmean(recipe.trial(folds, params, context))

            yield RECIPE, seed, (error, recipe.space(), RECIPE_TRIALS)


@click.command()
@data_option
@click.option("--seeds", default=20, show_default=True)
@click.option("--only", type=click.Choice(list(FUNCTIONS)), help="One function, without Optuna.")
def main(data: Path, seeds: int, only: str | None) -> None:
    best: dict[str, dict[str, list[float]]] = {name: {} for name in OPTIMIZERS}
    for problem, seed, (objective, space, trials) in problems(data, seeds, only):
        for name in OPTIMIZERS:
            study = minimize(objective, space, optimizer=name, max_trials=trials, seed=seed)
            best[name].setdefault(problem, []).append(study.best.loss)
    if only is None:
        best["Optuna TPE"] = run_peer("benchmarks.optimizers_peer", data, seeds)

    def cell(name: str, problem: str) -> str:
        losses = best[name][problem]
        wins = np.sum(np.less(losses, best["random"][problem]))
        return f"{statistics.median(losses):.3g}" + ("" if name == "random" else f" ({wins})")

    print_table(
        f"Median best loss (and seeds, of {seeds}, on which it beat random search)",
        ["Optimiser", *best["random"]],
        [[name, *(cell(name, problem) for problem in best[name])] for name in best],
    )


if __name__ == "__main__":
    main()
