import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer
from transformers.models.mbart.modeling_mbart import shift_tokens_right

from core.errors import Problem
from services.summarizer.bart import Bart
from tests.support.tiny_bart import SENTENCES, save_tiny_bart, save_tiny_indobart, save_tiny_mbart
from trainer.recipes.summarizer.bart.checkpoint import load_checkpoint
from trainer.recipes.summarizer.bart.export import export_checkpoint

TEXT = SENTENCES[3]


def test_indobart_reads_raw_lower_case_pieces_between_its_language_tokens(tmp_path):
    source = save_tiny_indobart(tmp_path / "source")
    torch.save(load_file(source / "model.safetensors"), source / "pytorch_model.bin")
    (source / "model.safetensors").unlink()
    export_checkpoint(load_checkpoint(source, "id"), tmp_path / "export")
    bart = Bart.load(tmp_path / "export")

    pieces = SentencePieceProcessor(model_file=str(source / "sentencepiece.bpe.model"))
    raw, indonesian = pieces.encode(TEXT.lower()), len(pieces) + 2
    assert bart.config.frame.around(bart.vocabulary.encode(TEXT)) == [0, *raw, 2, indonesian]
    assert bart.config.frame.before_summary == [indonesian, 0]
    assert bart.vocabulary.decode([indonesian, 0, *raw, 2]) == TEXT.lower()
    assert bart.lowercase
    assert "".join(bart.generate(TEXT, min_tokens=10))


@pytest.mark.parametrize(
    ("tokenizer_class", "language", "code"),
    [("MBartTokenizer", "en", "en_XX"), ("MBart50Tokenizer", "id", "id_ID")],
)
def test_mbart_is_framed_as_transformers_frames_it(tmp_path, tokenizer_class, language, code):
    checkpoint = load_checkpoint(save_tiny_mbart(tmp_path, tokenizer_class), language)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path, src_lang=code, tgt_lang=code)
    expected = tokenizer(TEXT, text_target=TEXT)
    shifted = shift_tokens_right(torch.tensor([expected["labels"]]), tokenizer.pad_token_id)

    frame, tokens = checkpoint.config.frame, checkpoint.vocabulary.encode(TEXT)
    assert frame.around(tokens) == expected["input_ids"]
    decoder_input = frame.before_summary + tokens
    assert shifted[0, : len(decoder_input)].tolist() == decoder_input


def test_an_mbart_without_the_language_is_refused(tmp_path):
    with pytest.raises(Problem, match="no token for the language id_ID"):
        load_checkpoint(save_tiny_mbart(tmp_path, "MBartTokenizer"), "id")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "t5"}, "neither a BART nor an mBART"),
        ({"activation_function": "tanh"}, "activation"),
        ({"decoder_attention_heads": 8}, "head size"),
    ],
)
def test_another_architecture_is_refused(tmp_path, change, cause):
    config = save_tiny_bart(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(Problem, match=cause):
        load_checkpoint(tmp_path, "en")


def test_missing_weights_are_not_made_up(tmp_path):
    file = save_tiny_bart(tmp_path) / "model.safetensors"
    kept = {name: each.clone() for name, each in load_file(file).items() if "fc2" not in name}
    save_file(kept, file, metadata={"format": "pt"})
    with pytest.raises(Problem, match="lacks some"):
        load_checkpoint(tmp_path, "en")


@pytest.mark.parametrize("save", [save_tiny_bart, save_tiny_indobart])
def test_the_quantised_export_is_smaller_and_close(tmp_path, save):
    checkpoint = load_checkpoint(save(tmp_path / "source"), "id")
    export_checkpoint(checkpoint, tmp_path / "int8")
    export_checkpoint(checkpoint, tmp_path / "float", quantised=False)
    small, large = ((tmp_path / name / "weights.bin").stat().st_size for name in ("int8", "float"))
    assert small < 0.6 * large

    tokens = checkpoint.vocabulary.encode(TEXT)
    expected = checkpoint.logits(tokens, tokens).detach().log_softmax(-1).numpy()
    actual = Bart.load(tmp_path / "int8").log_probabilities(tokens, tokens)
    assert np.abs(actual - expected).mean() < 0.05 * expected.std()
