"""The paper's ten metrics on complete forms of NHANES 2017-2018.

Takes the newest version in the store that `quartet train phq9/two-branch` made from that file.
"""

from pathlib import Path

import click
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import data_option, print_table
from benchmarks.phq9_cohort import NHANES
from core.store import ModelStore
from services.depression_phq9.features import Forms
from services.depression_phq9.instrument import SEVERITIES, UNANSWERED
from services.depression_phq9.model import MODEL_NAME, load
from services.depression_phq9.surveys.options import AnswerOptions
from trainer.backbones import fetch_backbone
from trainer.recipes.depression_phq9 import metrics
from trainer.recipes.depression_phq9.data import bands_of, read_people
from trainer.recipes.depression_phq9.two_branch.examples import draw_rows
from trainer.recipes.depression_phq9.two_branch.pretrained import Grid, Stages
from trainer.recipes.depression_phq9.two_branch.recipe import TwoBranchOptions
from trainer.recipes.rows import Rows


@click.command()
@data_option
def main(data: Path) -> None:
    store = ModelStore.from_settings()
    trained = [version for version in store.versions(MODEL_NAME) if version.kind == "two-branch"]
    if not trained:
        raise click.ClickException(f"Run `quartet train phq9/two-branch --data {data / NHANES}`.")
    folder, manifest = store.fetch(MODEL_NAME, max(version.version for version in trained))
    options, seed = TwoBranchOptions(**manifest.options), manifest.seed or 0
    development, held_out = read_people([data / NHANES], AnswerOptions(), Rows()).split(seed)
    test, bands = held_out.forms, bands_of(held_out.forms)

    # The baselines learn from the same complete forms as the network did.
    shown, _ = draw_rows(development.forms, options.rows, np.random.default_rng(seed))
    training = shown[(shown.answers != UNANSWERED).all(axis=1)]
    resnet = Stages(fetch_backbone(options.vision_backbone)[0], count=4)
    features = _pooled(resnet, training), _pooled(resnet, test)
    results = {
        "Two branches": load(folder, manifest).run(test).bands,
        "ResNet-50 alone": _softmax_layer(*features, training, strength=0.01),
        "Logistic regression": _softmax_layer(training.answers, test.answers, training, strength=1),
        "The sum": np.eye(len(SEVERITIES))[bands],
    }

    scores = [metrics.paper_metrics(found, bands) for found in results.values()]
    rows = [(name, *(f"{score[name]:.5f}" for score in scores)) for name in scores[0]]
    print_table(f"{len(test):,} complete forms", ("Metric", *results), rows)
    network = results["Two branches"]
    matrix = zip(SEVERITIES, metrics.confusion_matrix(network, bands).tolist(), strict=True)
    print_table("Two branches", ("True band", *SEVERITIES), [(b, *row) for b, row in matrix])
    seen = set(map(tuple, training.answers.tolist()))
    new = np.array([tuple(form) not in seen for form in test.answers.tolist()])
    right = (network.argmax(axis=1) == bands)[new].mean()
    click.echo(f"On the {new.sum():,} forms whose answers no training form had: {right:.2%}")


@torch.no_grad()
def _pooled(resnet: Stages, forms: Forms) -> metrics.Floats:
    distinct, which = torch.from_numpy(forms.answers).unique(dim=0, return_inverse=True)
    grid = Grid()
    pooled = torch.cat([resnet(grid(part)).mean(dim=(2, 3)) for part in distinct.split(128)])
    return np.asarray(pooled[which])


def _softmax_layer(
    known: metrics.Floats | metrics.Labels,
    unknown: metrics.Floats | metrics.Labels,
    training: Forms,
    strength: float,
) -> metrics.Floats:
    model = make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=300))
    return np.asarray(model.fit(known, bands_of(training)).predict_proba(unknown))


if __name__ == "__main__":
    main()
