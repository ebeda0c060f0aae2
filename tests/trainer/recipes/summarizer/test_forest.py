import json
import random

import pytest

from core.errors import Problem
from core.manifest import Manifest
from core.settings import Settings
from core.store import ModelStore
from tests.services.summarizer.conftest import forest_home  # noqa: F401
from tests.services.summarizer.texts import made_up_sentences
from trainer.recipes.base import Context
from trainer.recipes.summarizer.forest import ForestOptions, ForestRecipe
from trainer.recipes.summarizer.labels import greedy_labels


@pytest.fixture
def data(tmp_path):
    """The summary is the one sentence with a number, wherever it stands. Each row comes twice."""
    records = []
    for seed in range(40):
        *sentences, main = made_up_sentences(9, seed)
        main = main.replace("their", str(seed + 2))
        sentences.insert(random.Random(seed).randrange(9), main)
        records.append(json.dumps({"text": " ".join(sentences), "summary": main}))
    (tmp_path / "data.jsonl").write_text("\n".join(records * 2))
    return [tmp_path / "data.jsonl"]


def test_greedy_labels_cover_the_reference_once():
    sentences = [text.split() for text in ("a b c", "x y z", "a b c", "d e", "a q r s t u v")]
    assert greedy_labels(sentences, ["a", "b", "c", "d", "e"]).tolist() == [1, 0, 0, 1, 0]


@pytest.mark.parametrize(("variant", "features"), [("full", 39), ("paper", 8)])
def test_the_exported_forest_learns_what_the_summaries_keep(data, tmp_path, variant, features):
    recipe = ForestRecipe(ForestOptions(variant=variant, trees=30, folds=1))
    context, params = Context(0, tmp_path), recipe.defaults() | {"min_leaf": 2}
    development, held_out = recipe.split(recipe.read(data), seed=0)
    assert not {one.text for one in development} & {one.text for one in held_out}
    [loss] = recipe.trial(recipe.prepare(development, context), params, context)
    assert loss < 0.2

    weights, manifest = tmp_path / "weights", Manifest(name=recipe.model_name, kind="forest")
    weights.mkdir()
    fitted = recipe.fit(development, params, weights, context)
    recipe.export(weights, manifest, tmp_path / "model")
    served = recipe.load(tmp_path / "model", manifest)
    assert len(served.settings.features) == features
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    assert recipe.evaluate(served, held_out).metrics["rouge2"] > 0.9
    assert recipe.baseline(development, held_out).metrics["rouge2"] < 0.6
    assert set(served.settings.coverage.common_words) <= {"the", "said", "that", "with", "their"}


def test_articles_in_the_other_language_are_refused(data):
    with pytest.raises(Problem, match="language=en"):
        ForestRecipe(ForestOptions(language="id")).read(data)


def test_each_genre_is_left_out_in_turn_and_held_out_alike(data, tmp_path):
    rows = [
        {"text": " ".join(made_up_sentences(6, seed)), "summary": "The"} for seed in range(50, 74)
    ]
    (other := tmp_path / "other.jsonl").write_text("\n".join(map(json.dumps, rows)))
    recipe, context = ForestRecipe(ForestOptions()), Context(0, tmp_path)
    development, held_out = recipe.split(recipe.read([*data, other]), seed=0)
    assert (recipe.rows.read, recipe.rows.dropped) == (104, {"a repeat": 40})
    assert {one.genre for one in held_out} == {"file 1", "file 2"}
    losses = list(recipe.trial(recipe.prepare(development, context), recipe.defaults(), context))
    # Only the first file teaches that numbers matter, and it is never seen when it is scored.
    assert len(losses) == 2 and min(losses) > 0.4


@pytest.mark.parametrize("language", ["en", "id"])
def test_the_starters_keep_every_behaviour(forest_home, language):  # noqa: F811
    recipe = ForestRecipe(ForestOptions(language=language))
    store, name = ModelStore.from_settings(Settings(home=forest_home)), recipe.model_name
    served = recipe.load(*store.fetch(name, store.live_version(name)))
    assert set(recipe.behaviours(served).values()) == {1.0}
