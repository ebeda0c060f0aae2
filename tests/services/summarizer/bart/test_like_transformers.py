"""The unquantised export decodes token for token like transformers' `generate`."""

import numpy as np
import pytest
import torch

from services.summarizer.bart import Bart, network
from tests.support.tiny_bart import save_tiny_bart, save_tiny_indobart, save_tiny_mbart
from trainer.recipes.summarizer.bart import export
from trainer.recipes.summarizer.bart.checkpoint import load_checkpoint
from trainer.recipes.summarizer.bart.export import export_checkpoint

BEAMS = {"num_beams": 4}
CHECKPOINTS = {
    "bart": save_tiny_bart,
    "early stopping": lambda folder: save_tiny_bart(
        folder, early_stopping=True, length_penalty=2.0, **BEAMS
    ),
    "never stopping": lambda folder: save_tiny_bart(
        folder, early_stopping="never", length_penalty=0.8, **BEAMS
    ),
    "new tokens": lambda folder: save_tiny_bart(folder, min_new_tokens=9, max_new_tokens=12),
    "indobart": save_tiny_indobart,
    "mbart-50": lambda folder: save_tiny_mbart(folder, "MBart50Tokenizer"),
}


@pytest.fixture(scope="module", params=CHECKPOINTS)
def pair(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    checkpoint = load_checkpoint(CHECKPOINTS[request.param](folder / "source"), "id")
    # Our ban on repeats spares words and facts, so it differs on purpose.
    checkpoint.config.generation.no_repeat_ngram_size = 0
    checkpoint.model.generation_config.no_repeat_ngram_size = 0
    with torch.no_grad():  # So that each source gets a summary of its own, short or long.
        for name, values in checkpoint.model.named_parameters():
            if "encoder_attn." in name and values.ndim == 2:
                values *= 2
        checkpoint.model.final_logits_bias[0, checkpoint.config.frame.end] -= 0.5
    export_checkpoint(checkpoint, folder / "export", quantised=False)
    return checkpoint, Bart.load(folder / "export")


def random_sources(checkpoint, count):
    random = np.random.default_rng(0)
    size = checkpoint.model.config.vocab_size
    return [random.integers(5, size, random.integers(20, 120)).tolist() for _ in range(count)]


@pytest.mark.parametrize("beams", [1, 2, 5])
def test_summaries_are_the_same(pair, beams):
    checkpoint, bart = pair
    frame = checkpoint.config.frame
    first, second = frame.before_summary
    seen = set()
    for source in random_sources(checkpoint, 4):
        [expected] = checkpoint.model.generate(
            torch.tensor([frame.around(source)]),
            num_beams=beams,
            decoder_start_token_id=first,
            forced_bos_token_id=second,
        ).tolist()
        *_, summary = bart.search(source, beams)
        assert [first, second, *summary, frame.end] == expected
        seen.add(tuple(summary))
    assert len(seen) > 1, "summaries that ignore the source would prove little"


def test_rare_tokens_keep_their_scores_and_need_a_place_in_the_source(tmp_path, monkeypatch):
    for module in (export, network):
        monkeypatch.setattr(module, "COMMON_TOKENS", 100)
    checkpoint = load_checkpoint(save_tiny_bart(tmp_path / "source"), "en")
    export_checkpoint(checkpoint, tmp_path / "export", quantised=False)
    bart, source = Bart.load(tmp_path / "export"), [20, 150, 300]
    expected = checkpoint.logits(source, source).detach().log_softmax(-1)
    np.testing.assert_allclose(bart.log_probabilities(source, source), expected, atol=1e-3)
    possible = np.isfinite(bart.log_probabilities(source, source, source)[0])
    assert np.flatnonzero(possible).tolist() == [*range(100), 150, 300]


def test_probabilities_are_the_same(pair):
    checkpoint, bart = pair
    source, summary = random_sources(checkpoint, 2)
    expected = checkpoint.logits(source, summary).detach().log_softmax(-1)
    np.testing.assert_allclose(bart.log_probabilities(source, summary), expected, atol=1e-3)
