"""Optuna's genetic sampler driving a plain scikit-learn pipeline.

It has Quartet's split, folds, terms and space. In its favour, it has a process on each core and a
pruner, lemmatises only once, and neither exports the winner nor writes a report.
"""

import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import SVC

from benchmarks.optimizers_peer import suggest
from benchmarks.search_speed import POPULATION, RECIPE, TRIALS
from trainer.recipes.depression_text.classifiers import gamma_scale
from trainer.recipes.depression_text.data import Texts, folds, labels_of
from trainer.recipes.depression_text.terms import terms_of
from trainer.recipes.registry import build_recipe


def main(posts: Path, seed: int, cores: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    recipe = build_recipe(RECIPE, {})
    texts = recipe.read([posts])
    terms = {text: terms_of(text.words) for text in texts}
    development, held_out = recipe.split(texts, seed)
    pairs = folds(development, seed)

    def accuracy(params: dict[str, Any], training: Texts, testing: Texts) -> float:
        vectoriser = TfidfVectorizer(analyzer=terms.get, min_df=2, sublinear_tf=True)
        vectors = vectoriser.fit_transform(training)
        svm = SVC(**params | {"gamma": params["gamma"] * gamma_scale(vectors)})
        svm.fit(vectors, labels_of(training))
        return float(svm.score(vectoriser.transform(testing), labels_of(testing)))

    def objective(trial: optuna.Trial) -> float:
        params, errors = suggest(trial, recipe.space()), []
        for step, pair in enumerate(pairs, start=1):
            errors.append(1 - accuracy(params, *pair))
            trial.report(statistics.fmean(errors), step)
            if step < len(pairs) and trial.should_prune():
                raise optuna.TrialPruned
        return statistics.fmean(errors)

    def search(number: int) -> None:
        sampler = optuna.samplers.NSGAIISampler(
            population_size=POPULATION, crossover_prob=0.9, mutation_prob=0.1, seed=seed + number
        )
        pruner = optuna.pruners.MedianPruner()
        own = optuna.load_study(study_name="svm", storage=storage, sampler=sampler, pruner=pruner)
        own.optimize(objective, callbacks=[optuna.study.MaxTrialsCallback(TRIALS, states=None)])

    with tempfile.TemporaryDirectory() as folder:
        storage = JournalStorage(JournalFileBackend(f"{folder}/journal"))
        study = optuna.create_study(study_name="svm", storage=storage)
        study.enqueue_trial(recipe.defaults())
        began = time.perf_counter()
        fork = multiprocessing.get_context("fork")
        processes = [fork.Process(target=search, args=[number]) for number in range(cores)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        result = {"search_seconds": time.perf_counter() - began, "best_loss": study.best_value}
        print(json.dumps(result | {"accuracy": accuracy(study.best_params, development, held_out)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
