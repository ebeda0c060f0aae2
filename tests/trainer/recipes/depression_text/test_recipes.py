import csv
import dataclasses
import random
from importlib.util import find_spec

import numpy as np
import pytest
from click.testing import CliRunner

from core.errors import Problem
from core.manifest import Manifest
from quartet.cli import main
from services.depression_text.classifier import MODEL_NAME
from tests.support.posts import made_up_posts
from trainer.recipes.depression_text import classifiers, data
from trainer.recipes.depression_text.crisis import CrisisOptions, CrisisRecipe
from trainer.recipes.depression_text.encoder import EncoderOptions, EncoderRecipe, fine_tuned
from trainer.recipes.depression_text.evaluation import calibrate, calibration_error
from trainer.recipes.depression_text.grid import recipes_for
from trainer.recipes.depression_text.terms import terms_of

NEEDS_GENSIM = pytest.mark.skipif(not find_spec("gensim"), reason="needs gensim")
WORD2VEC = pytest.param("word2vec", marks=NEEDS_GENSIM)

KERNELS = ("linear", "rbf", "poly", "sigmoid")


def train(recipe, development, context, **params):
    weights, folder = context.scratch / "weights", context.scratch / "version"
    weights.mkdir()
    folder.mkdir()
    fitted = recipe.fit(development, recipe.defaults() | params, weights, context)
    manifest = Manifest(
        name=MODEL_NAME, kind=fitted.kind, config=fitted.config, backbone=fitted.backbone
    )
    recipe.export(weights, manifest, folder)
    return fitted, recipe.load(folder, manifest)


@pytest.mark.parametrize("classifier", classifiers.TUNING)
@pytest.mark.parametrize("kind", ["tfidf", WORD2VEC, "bert"])
def test_each_pair_exports_agrees_with_its_source_and_serves(
    kind, classifier, posts_file, tiny_backbone, context
):
    options = {"classifier": classifier, "backbone": tiny_backbone, "dimensions": 16, "epochs": 0.1}
    [recipe] = recipes_for([kind], options)
    development, held_out = recipe.split(recipe.read([posts_file]), 0)
    fitted, served = train(recipe, development, context)
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    assert 0 < served.probe("Those are the ones.") < 1


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", ["tfidf", WORD2VEC])
def test_each_kernel_is_the_same_from_a_gram_matrix_and_in_onnx(kind, kernel, posts_file, context):
    [recipe] = recipes_for([kind], {"dimensions": 16})
    development, held_out = recipe.split(recipe.read([posts_file]), 0)
    params = recipe.defaults() | {"kernel": kernel, "gamma": 0.5, "C": 2.0}
    fold = recipe.prepare(development, context)[0]
    assert fold.gram is not None
    direct = dataclasses.replace(fold, gram=None).scores("svm", params, 0)
    np.testing.assert_allclose(fold.scores("svm", params, 0), direct, atol=0.01)
    fitted, served = train(recipe, development, context, **params)
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation


def test_terms_are_lemmas_without_stop_words():
    assert terms_of("the children were crying about their feelings")[:2] == ["child", "cry"]


def test_a_model_that_could_count_words_warns_its_callers(posts_file, context):
    [recipe] = recipes_for(["tfidf"], {"classifier": "logistic"})
    texts = [
        dataclasses.replace(text, text=text.text + " and so on" * 50 * text.label)
        for text in recipe.read([posts_file])
    ]
    fitted, _ = train(recipe, texts, context)
    assert [warning["code"] for warning in fitted.config["warnings"]] == ["length_confounded"]


def test_the_encoder_learns_and_its_int8_export_agrees(posts_file, tiny_backbone, context):
    recipe = EncoderRecipe(EncoderOptions(backbone=tiny_backbone, epochs=6, window=16))
    # A random backbone understands nothing, so it gets a word to go by.
    texts = [
        dataclasses.replace(text, words=f"{('good', 'low')[text.label]} {text.words[:30]}")
        for text in recipe.read([posts_file])
    ]
    development, held_out = recipe.split(texts, 0)
    fitted, served = train(recipe, development, context, learning_rate=0.01)
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    assert recipe.evaluate(served, held_out).metrics["auc"] > 0.9
    assert "warnings" not in fitted.config


def test_the_crisis_recipe_learns_the_one_sentence_that_matters_in_long_posts(
    tmp_path, tiny_backbone, context
):
    posts = [" ".join(text.split()[:6]).rstrip(".") + "." for text, _ in made_up_posts(160)]
    rng = random.Random(0)
    rows = [("Post", "Crisis?", "Kind")]
    for number in range(120):
        sentences = rng.sample(posts, 4)
        if number % 2:
            sentences.insert(rng.randrange(5), "Low low low.")
        rows.append((" ".join(sentences), *[("no", ""), ("yes", "Someone else")][number % 2]))
    with (tmp_path / "crises.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    recipe = CrisisRecipe(CrisisOptions(backbone=tiny_backbone, epochs=10, rank=4, made_up=False))
    development, held_out = recipe.split(recipe.read([tmp_path / "crises.csv"]), 0)
    assert recipe.rows.labels == {"a crisis": 60, "no crisis": 60}
    fitted, served = train(recipe, development, context, learning_rate=0.01)
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    assert recipe.evaluate(served, held_out).metrics["auc"] > 0.9
    [[reading]] = served.read(["Low low low."])
    assert (reading.probability > 0.5, reading.kind) == (True, "someone_else")


def test_interrupted_fine_tuning_ends_with_the_same_weights(posts_file, tiny_backbone, context):
    options = EncoderOptions(backbone=tiny_backbone, epochs=12, window=16)
    texts = data.read_texts([posts_file])

    def interrupt(line):
        raise InterruptedError(line)

    with pytest.raises(InterruptedError, match="Step 50 of"):
        fine_tuned(options, texts, 0.01, dataclasses.replace(context, say=interrupt), balance=True)
    lines = []
    resumed = fine_tuned(
        options, texts, 0.01, dataclasses.replace(context, say=lines.append), balance=True
    )
    assert not lines[0].startswith("Step 50 of")
    fresh = dataclasses.replace(context, scratch=context.scratch.parent)
    undisturbed = fine_tuned(options, texts, 0.01, fresh, balance=True)
    np.testing.assert_allclose(
        resumed.head.weight.detach(), undisturbed.head.weight.detach(), atol=1e-5
    )


def test_a_window_that_the_backbone_cannot_hold_is_refused(posts_file, tiny_backbone, context):
    options = EncoderOptions(backbone=tiny_backbone, window=255)
    with pytest.raises(Problem, match="at most 254 tokens"):
        fine_tuned(options, data.read_texts([posts_file]), 0.01, context, balance=True)


def test_calibration_recovers_a_known_curve():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 4, 20_000)
    truth = 1 / (1 + np.exp(-(0.5 * scores - 1)))
    labels = (rng.random(len(scores)) < truth).astype(np.int64)
    assert calibrate(scores, labels) == pytest.approx((0.5, -1), abs=0.05)
    assert calibration_error(labels, truth) < 0.02
    assert calibration_error(labels, 1 / (1 + np.exp(-scores))) > 0.1


@NEEDS_GENSIM
def test_the_grid_has_thirty_rows_and_the_baseline(posts_file, tiny_backbone):
    options = [f"backbone={tiny_backbone}", "dimensions=8", "epochs=0.1"]
    arguments = ["text-grid", str(posts_file), "--max-trials", "2"]
    result = CliRunner().invoke(main, arguments + [f"--option={option}" for option in options])
    assert result.exit_code == 0, result.output
    baseline, *rows = [line.split(" | ") for line in result.stdout.splitlines()[4:]]
    assert len({tuple(row[:3]) for row in rows}) == 30
    assert rows[-1][:3] + rows[-1][-2:] == ["| bert", "svm", "tuned", "95.99", "one 80/20 split |"]
    assert max(float(row[3]) for row in rows) > float(baseline[3]) + 10
