"""Optuna's TPE, with its default settings, on the problems of `benchmarks.optimizers`."""

import json
import sys
from pathlib import Path

import optuna

from benchmarks.optimizers import problems
from trainer.search import Categorical, Float, Integer, Params, Space


def suggest(trial: optuna.Trial, space: Space) -> Params:
    params: Params = {}
    for name, axis in space.items():
        match axis:
            case Float(low, high, log):
                params[name] = trial.suggest_float(name, low, high, log=log)
            case Integer(low, high, log):
                params[name] = trial.suggest_int(name, low, high, log=log)
            case Categorical(choices):
                params[name] = trial.suggest_categorical(name, choices)
    return params


def main(data: Path, seeds: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    best: dict[str, list[float]] = {}
    for problem, seed, (objective, space, trials) in problems(data, seeds):
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        for _ in range(trials):
            trial = study.ask()
            study.tell(trial, objective(suggest(trial, space)))
        best.setdefault(problem, []).append(study.best_value)
    print(json.dumps(best))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
