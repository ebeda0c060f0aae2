import json

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from core.errors import Problem
from core.manifest import Manifest
from services.summarizer.entailment import SETTINGS_FILE, Entailment
from tests.support.tiny_bart import SENTENCES
from trainer.recipes.base import Context
from trainer.recipes.summarizer.checker.export import (
    ARCHITECTURE,
    export_classifier,
    load_classifier,
)
from trainer.recipes.summarizer.checker.recipe import CheckerOptions, CheckerRecipe

WORDS = ["[UNK]", "[CLS]", "[SEP]", *dict.fromkeys(" ".join(SENTENCES).split())]


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deberta")
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        **ARCHITECTURE,
        vocab_size=len(WORDS),
        hidden_size=32,
        pooler_hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        position_buckets=16,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.3,
        id2label={0: "neutral", 1: "contradiction", 2: "ENTAILMENT"},
    )
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("repeats", [1, 4, 100])
def test_the_unquantised_export_is_the_checkpoint(backbone, tmp_path, repeats):
    export_classifier(backbone, tmp_path, quantised=False)
    (tmp_path / SETTINGS_FILE).write_text('{"threshold": 0}')
    served, pair = Entailment(tmp_path), (f"{SENTENCES[0]} " * repeats, SENTENCES[1])
    logits = load_classifier(backbone)(torch.tensor([served.encode(*pair)])).logits
    assert served.probability(*pair) == pytest.approx(logits.softmax(-1)[0, 2].item(), abs=1e-4)


def test_the_threshold_rejects_the_chosen_share_of_true_sentences(backbone, tmp_path):
    plain = [word for word in WORDS if word.isalpha() and word.islower()]
    rows = [
        {"text": f"{SENTENCES[0]} It has {n} {plain[n]}.", "sentence": f"{plain[n]} {plain[k]}."}
        | {"supported": k % 2 == 0}
        for n in range(10)
        for k in range(8)
    ]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows + rows[:3])))
    recipe = CheckerRecipe(CheckerOptions(backbone=str(backbone)))
    development, held_out = recipe.split(recipe.read([tmp_path / "data.jsonl"]), seed=0)
    assert recipe.rows.dropped == {"a repeat": 3}
    assert {claim.text for claim in development}.isdisjoint(claim.text for claim in held_out)

    fitted = recipe.fit(development, {"rejected_share": 0.25}, tmp_path, Context(0, tmp_path))
    manifest = Manifest(name=recipe.model_name, kind=fitted.kind, config=fitted.config)
    recipe.export(tmp_path, manifest, tmp_path)
    served = recipe.load(tmp_path, manifest)
    assert recipe.evaluate(served, development).metrics["true_rejected"] in (0.2, 0.25)  # A tie.
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation


def test_a_model_without_the_label_is_refused(backbone, tmp_path):
    text = (backbone / "config.json").read_text().replace("ENTAILMENT", "positive")
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(Problem, match="label `entailment`"):
        load_classifier(tmp_path)
