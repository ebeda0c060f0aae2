"""The whole recipe on tiny random backbones."""

import base64
import io

import numpy as np
import pytest
import torch
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from core.reports import Report
from services.depression_phq9.estimation import estimate
from services.depression_phq9.schemas import EstimateRequest
from services.depression_phq9.screening import step
from tests.support.surveys import made_up_answers, write_survey
from trainer.recipes.base import Context
from trainer.recipes.depression_phq9.two_branch.recipe import TwoBranchOptions, TwoBranchRecipe
from trainer.recipes.depression_phq9.two_branch.training import focal_loss

PARAMS = {"epochs": 8, "batch_size": 32, "learning_rate": 0.005}
TEXTS = ("i feel fine", "lately i feel empty and hopeless")


def picture(is_low, shade=0):
    file = io.BytesIO()
    Image.new("RGB", (20, 12), (20, 30 + shade, 90) if is_low else (250, 200 + shade, 60)).save(
        file, "PNG"
    )
    return base64.b64encode(file.getvalue()).decode()


def write_media_survey(path, people=300):
    """Either the text or the image tells a person's state, and the other is absent."""
    rng = np.random.default_rng(0)
    low, in_words = rng.random((2, people)) < 0.5
    answers = made_up_answers(np.where(low, 1.5, -1.0), rng)
    texts = [TEXTS[int(a)] if b else "" for a, b in zip(low, in_words, strict=True)]
    images = ["" if b else picture(a, rng.integers(30)) for a, b in zip(low, in_words, strict=True)]
    return write_survey(path, answers, text=texts, image=images)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    import transformers

    torch.manual_seed(0)
    vision, text = tmp_path_factory.mktemp("vision"), tmp_path_factory.mktemp("text")
    resnet = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 16], depths=[1, 1])
    transformers.ResNetForImageClassification(resnet).save_pretrained(vision)
    words = ["[UNK]", "[CLS]", *sorted(set(" ".join(TEXTS).split()))]
    bert = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    transformers.BertModel(bert).save_pretrained(text)
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", None, [("[CLS]", 1)])
    tokenizer.save(str(text / "tokenizer.json"))
    backbones = {"vision_backbone": str(vision), "text_backbone": str(text)}
    return TwoBranchRecipe(TwoBranchOptions(**backbones, rows=600, search_rows=200))


@pytest.fixture(scope="module")
def trained(recipe, train, tmp_path_factory):
    return train(recipe, write_media_survey(tmp_path_factory.mktemp("data") / "media.csv"), PARAMS)


def ask(model, **extras):
    return estimate(model, "v", EstimateRequest(answers=[None] * 9, **extras))


def test_the_export_agrees_with_torch_on_other_batch_sizes_and_lengths(recipe, trained):
    served, fitted, _, held_out = trained
    assert recipe.deviation(fitted, served, held_out) < 1e-4


def test_the_text_path_learns(trained):
    well, low = (ask(trained[0], text=text).probability_10_or_more for text in TEXTS)
    assert well < 0.25 < 0.75 < low


def test_the_image_path_learns(trained):
    well, low = (ask(trained[0], image=picture(state)).probability_10_or_more for state in (0, 1))
    assert well < 0.25 < 0.75 < low


def test_a_text_too_long_to_read_whole_is_marked(trained):
    assert "text_cut" in [notice.code for notice in ask(trained[0], text="fine " * 400).warnings]


def test_it_drives_the_adaptive_screen(trained):
    assert step(trained[0], [3, 3, 3, 3, *[None] * 5]).item == 8


def test_the_report_has_the_papers_metrics_and_the_confusion_matrix(recipe, trained, monkeypatch):
    served, fitted, _, held_out = trained
    monkeypatch.setattr(TwoBranchRecipe, "evaluated_rows", 100)
    evaluation, report = recipe.evaluate(served, held_out), Report("Test")
    recipe.report(report, fitted, evaluation)
    assert sum(name.startswith("complete_") for name in evaluation.metrics) == 10
    [(_, _, confusion)] = evaluation.tables
    assert sum(sum(counts) for _, *counts in confusion) == len(held_out.forms)
    assert "Calibration" in report.html()


def test_a_trial_on_answers_alone_improves_with_training(recipe, tmp_path):
    rng = np.random.default_rng(1)
    file = write_survey(tmp_path / "plain.csv", made_up_answers(rng.normal(size=300), rng))
    context = Context(0, tmp_path)
    prepared = recipe.prepare(recipe.read([file]), context)
    [idle] = recipe.trial(prepared, PARAMS | {"epochs": 2, "learning_rate": 1e-6}, context)
    [learned] = recipe.trial(prepared, PARAMS, context)
    assert learned < 0.85 * idle


def test_focal_loss_discounts_easy_rows():
    logits, targets = torch.tensor([[0.9, 0.1]]).log(), torch.tensor([0])
    assert focal_loss(logits, targets, 0).item() == pytest.approx(-np.log(0.9))
    assert focal_loss(logits, targets, 2).item() == pytest.approx(-0.01 * np.log(0.9), rel=1e-4)
