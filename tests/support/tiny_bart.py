"""Tiny BART and mBART checkpoints with random weights, and vocabularies made on the spot."""

import io
import tempfile
from pathlib import Path

SENTENCES = [
    "The town library reopened on Monday after two years of repairs.",
    "Its new reading room seats ninety people and stays open until ten.",
    "The mayor thanked the volunteers who had stored the books in their homes.",
    "Perpustakaan kota dibuka kembali pada hari Senin setelah dua tahun diperbaiki.",
    "Ruang baca yang baru dapat menampung sembilan puluh orang.",
    "Wali kota berterima kasih kepada para relawan yang menyimpan buku itu.",
]
SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def save_tiny_bart(folder, positions=128, **generation):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartTokenizer

    folder.mkdir(parents=True, exist_ok=True)
    pairs = ByteLevelBPETokenizer()
    pairs.train_from_iterator(SENTENCES, 400, 1, show_progress=False, special_tokens=SPECIAL_TOKENS)
    pairs.save_model(str(folder))
    tokenizer = BartTokenizer.from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    _save_model(folder, "bart", len(tokenizer), positions, forced_bos_token_id=0, **generation)
    return folder


def save_tiny_indobart(folder):
    """Laid out like indobart-v2: raw SentencePiece ids, then three languages and a mask."""
    pieces = _save_pieces(folder, bos_id=0, pad_id=1, eos_id=2, unk_id=3)
    _save_model(folder, "mbart", pieces + 4, 128)
    return folder


def save_tiny_mbart(folder, tokenizer_class):
    import transformers

    _save_pieces(folder)
    tokenizer = getattr(transformers, tokenizer_class).from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    _save_model(folder, "mbart", len(tokenizer), 128)
    return folder


def export_tiny_bart(folder, positions=1024):
    """Writes what `Bart.load` reads. Its summaries are gibberish."""
    from trainer.recipes.summarizer.bart.checkpoint import load_checkpoint
    from trainer.recipes.summarizer.bart.export import export_checkpoint

    with tempfile.TemporaryDirectory() as source:
        export_checkpoint(load_checkpoint(save_tiny_bart(Path(source), positions), "en"), folder)
    return folder


def _save_pieces(folder, **special_ids):
    from sentencepiece import SentencePieceTrainer

    model, size = io.BytesIO(), 70
    SentencePieceTrainer.train(
        sentence_iterator=map(str.lower, SENTENCES),
        model_writer=model,
        vocab_size=size,
        minloglevel=2,
        num_threads=1,
        **special_ids,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    return size


def _save_model(folder, family, vocabulary_size, positions, **generation):
    import torch
    from transformers import AutoConfig, AutoModelForSeq2SeqLM

    torch.manual_seed(0)
    config = AutoConfig.for_model(
        family,
        vocab_size=vocabulary_size,
        max_position_embeddings=positions,
        d_model=32,
        encoder_layers=2,
        decoder_layers=3,
        encoder_attention_heads=2,
        decoder_attention_heads=4,
        encoder_ffn_dim=48,
        decoder_ffn_dim=64,
        scale_embedding=family == "mbart",
        init_std=0.2,
    )
    model = AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():
        # Biases start at 0 and gains at 1, which would hide an export that mixed them up.
        for values in [*model.parameters(), model.final_logits_bias[0]]:
            if values.ndim == 1:
                values += 0.1 * torch.randn_like(values)
        model.final_logits_bias[0, config.eos_token_id] += 2  # Some summaries end early.
    usual = {"min_length": 6, "max_length": 30, "no_repeat_ngram_size": 3, "forced_eos_token_id": 2}
    model.generation_config.update(**usual | generation)
    model.save_pretrained(folder)
