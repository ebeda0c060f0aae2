import json
import random
from dataclasses import replace

import pytest

from core.manifest import Manifest
from services.summarizer.corpus import Article
from tests.support.stack import prepare_starters
from tests.support.tiny_bart import SENTENCES, save_tiny_bart, save_tiny_indobart
from trainer.recipes.base import Context
from trainer.recipes.summarizer.bart.checkpoint import load_checkpoint
from trainer.recipes.summarizer.bart.examples import Example, generation_for, make_example
from trainer.recipes.summarizer.bart.recipe import BartOptions, BartRecipe
from trainer.recipes.summarizer.bart.sources import sources
from trainer.recipes.summarizer.bart.training import Plan, fine_tune, mean_loss


def made_up_articles(count=20):
    """Each opens with its summary."""
    shuffle = random.Random(0).sample
    words = " ".join(SENTENCES[3:]).replace(".", "").split()
    return [
        Article(f"{SENTENCES[4]} {' '.join(shuffle(words, 8))}.", SENTENCES[4])
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return save_tiny_bart(tmp_path_factory.mktemp("backbone"))


def train_and_export(backbone, folder, **options):
    recipe = BartRecipe(BartOptions(language="id", backbone=str(backbone), **options))
    lines = (json.dumps({"text": a.text, "summary": a.summary}) for a in made_up_articles())
    (folder / "data.jsonl").write_text("\n".join(lines))
    development, held_out = recipe.split(recipe.read([folder / "data.jsonl"]), seed=0)
    (folder / "weights").mkdir()
    params = {"learning_rate": 0.01, "rank": 8}
    fitted = recipe.fit(development, params, folder / "weights", Context(0, folder))
    manifest = Manifest(name=recipe.model_name, kind=fitted.kind, config=fitted.config)
    recipe.export(folder / "weights", manifest, folder / "export")
    served = recipe.load(folder / "export", manifest)
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    return recipe.evaluate(served, held_out).metrics["rouge1"]


@pytest.mark.parametrize("save", [save_tiny_bart, save_tiny_indobart])
def test_the_export_writes_what_the_adapter_learnt(tmp_path, save):
    assert train_and_export(save(tmp_path / "backbone"), tmp_path, epochs=4, batch_size=1) > 0.7


def test_no_epochs_adopts_the_checkpoint_without_weights_of_ours(tmp_path, backbone):
    assert train_and_export(backbone, tmp_path, epochs=0) < 0.3
    assert not list((tmp_path / "weights").iterdir())


def test_a_trial_tells_learning_rates_apart(tmp_path, backbone):
    recipe = BartRecipe(BartOptions(language="id", backbone=str(backbone), batch_size=2))
    [slow], [fast] = (
        recipe.trial(made_up_articles(), {"learning_rate": rate, "rank": 4}, Context(0, tmp_path))
        for rate in (1e-6, 1e-2)
    )
    assert fast < slow - 0.3


def test_an_interrupted_run_ends_like_an_unbroken_one(tmp_path, backbone):
    examples = [Example([10 + n, 11, 12], [20, 21 + n]) for n in range(5)]
    plan = Plan("tiny", rank=4, learning_rate=0.01, batch_size=1, examples_seen=14)

    def run(name, say, plan=plan):
        (tmp_path / name).mkdir(exist_ok=True)
        checkpoint = load_checkpoint(backbone, "en")
        fine_tune(checkpoint, examples, plan, Context(0, tmp_path / name, say))
        return mean_loss(checkpoint, examples)

    def interrupt(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        run("broken", interrupt)
    said = []
    assert run("broken", said.append) == pytest.approx(run("whole", print))
    assert [line.split(":")[0] for line in said] == ["Step 14 of 14"]

    run("broken", said.append, replace(plan, learning_rate=0.02))
    assert said[1].startswith("Step 10 of 14"), "another plan must start afresh"


def test_a_source_cut_before_what_the_summary_says_is_left_out(backbone):
    checkpoint = load_checkpoint(backbone, "en")
    text = " ".join(SENTENCES[:3])
    limit = len(checkpoint.vocabulary.encode(SENTENCES[0]))
    first, last = (
        make_example(Article(text, summary), text, checkpoint.vocabulary, checkpoint.config, limit)
        for summary in (SENTENCES[0], SENTENCES[2])
    )
    assert first.source == first.summary
    assert last is None


def test_generation_settings_allow_what_the_references_do():
    generation = generation_for([[1, 2, 3, 4, 5, 9, 1, 2, 3, 4, 5]] * 10 + [list(range(20))] * 10)
    assert (generation.min_tokens, generation.max_tokens) == (11, 20)
    assert generation.no_repeat_ngram_size == 6


def test_the_forest_source_is_some_of_the_articles_sentences(store):
    prepare_starters(store, "summarizer", only=["forest-en"])
    words = " ".join(SENTENCES[:3]).replace(".", "").lower().split()
    shuffle = random.Random(0).sample
    lines = [f"Item {n} and {' '.join(shuffle(words, 5))} {n}a {n}b {n}c {n}d." for n in range(80)]
    [source] = sources([Article(" ".join(lines), "Unused.")], "forest", "en")
    kept = [line for line in lines if line in source]
    assert source == " ".join(kept)
    assert 1 < len(kept) < 40
