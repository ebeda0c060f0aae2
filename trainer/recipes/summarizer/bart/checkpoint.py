"""A pretrained BART or mBART, with the tokens and generation settings that it expects."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, logging

from core.errors import Problem
from services.summarizer.bart.config import BartConfig, Frame, Generation
from services.summarizer.bart.vocabulary import (
    SENTENCEPIECE_FILE,
    HubVocabulary,
    IndoBartVocabulary,
    Vocabulary,
)

MBART_LANGUAGES = {"en": "en_XX", "id": "id_ID"}
INDOBART_EXTRA_TOKENS = ("[javanese]", "[sundanese]", "[indonesian]", "<mask>")
DEFAULT_MAX_TOKENS = 140
# The ONNX operator and attributes for each of transformers' names.
ACTIVATIONS = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("Gelu", {"approximate": "tanh"}),
    "relu": ("Relu", {}),
}


@dataclass
class Checkpoint:
    model: Any
    vocabulary: Vocabulary
    config: BartConfig

    def logits(self, source: list[int], summary: list[int]) -> torch.Tensor:
        """A row for each token of the summary, and one for its end."""
        frame, device = self.config.frame, self.model.device
        logits: torch.Tensor = self.model(
            input_ids=torch.tensor([frame.around(source)], device=device),
            decoder_input_ids=torch.tensor([frame.before_summary + summary], device=device),
            use_cache=False,
        ).logits
        return logits[0, len(frame.before_summary) - 1 :].float()


def load_checkpoint(folder: Path, language: str) -> Checkpoint:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    settings = AutoConfig.from_pretrained(folder)
    _check_architecture(settings)
    model, loading = AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    if set(loading["missing_keys"]) - {"final_logits_bias"}:
        raise _unsupported("lacks some of a BART model's weights")
    vocabulary, frame = _indobart_tokens(folder, settings) or _hub_tokens(folder, model, language)
    config = BartConfig(
        decoder_layers=settings.decoder_layers,
        decoder_heads=settings.decoder_attention_heads,
        head_size=settings.d_model // settings.decoder_attention_heads,
        vocabulary_size=settings.vocab_size,
        positions=settings.max_position_embeddings,
        frame=frame,
        generation=_generation(model.generation_config, frame),
    )
    return Checkpoint(model, vocabulary, config)


def _check_architecture(settings: Any) -> None:
    if settings.model_type not in ("bart", "mbart"):
        raise _unsupported("is neither a BART nor an mBART model")
    if settings.activation_function not in ACTIVATIONS:
        raise _unsupported(f"has an activation other than {', '.join(ACTIVATIONS)}")
    if settings.d_model % 16 or settings.decoder_ffn_dim % 16:
        raise _unsupported("has a width that is not a multiple of 16")
    if settings.d_model // settings.decoder_attention_heads % 8:
        raise _unsupported("has a head size that is not a multiple of 8")


def _unsupported(cause: str) -> Problem:
    return Problem(422, "unsupported_backbone", f"The backbone {cause}.", "/options/backbone")


def _indobart_tokens(folder: Path, settings: Any) -> tuple[Vocabulary, Frame] | None:
    """IndoBART is an mBART by its configuration. Only the size of its vocabulary tells it apart."""
    if not (folder / SENTENCEPIECE_FILE).exists():
        return None
    vocabulary = IndoBartVocabulary(folder / SENTENCEPIECE_FILE)
    pieces = vocabulary.pieces
    if settings.vocab_size != len(pieces) + len(INDOBART_EXTRA_TOKENS):
        return None
    indonesian = len(pieces) + INDOBART_EXTRA_TOKENS.index("[indonesian]")
    begin, end = pieces.piece_to_id("<s>"), pieces.piece_to_id("</s>")
    return vocabulary, Frame(
        before_source=[begin],
        after_source=[end, indonesian],
        before_summary=[indonesian, begin],
        end=end,
    )


def _hub_tokens(folder: Path, model: Any, language: str) -> tuple[Vocabulary, Frame]:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    is_mbart = model.config.model_type == "mbart"
    if is_mbart:
        if MBART_LANGUAGES[language] not in tokenizer.get_vocab():
            raise _unsupported(f"has no token for the language {MBART_LANGUAGES[language]}")
        tokenizer.src_lang = MBART_LANGUAGES[language]
    framed = tokenizer("a", return_special_tokens_mask=True)
    tokens, is_special = framed["input_ids"], framed["special_tokens_mask"]
    before = tokens[: is_special.index(0)]
    after = tokens[len(tokens) - is_special[::-1].index(0) :]
    if is_mbart:
        opening = [after[-1], *before]  # Its decoder starts on the last token of a framed text.
    else:
        forced = model.generation_config.forced_bos_token_id
        opening = [model.config.decoder_start_token_id, *([] if forced is None else [forced])]
    return HubVocabulary(tokenizer.backend_tokenizer), Frame(
        before_source=before, after_source=after, before_summary=opening, end=tokenizer.eos_token_id
    )


def _generation(settings: Any, frame: Frame) -> Generation:
    """transformers' lengths count special tokens: all of them, or all but the first if `new`."""
    opening = len(frame.before_summary)
    fewest = settings.min_new_tokens + 1 if settings.min_new_tokens else settings.min_length
    most = settings.max_new_tokens + 1 if settings.max_new_tokens else settings.max_length
    forced_end = settings.forced_eos_token_id is not None
    return Generation(
        min_tokens=max((fewest or 0) - opening, 0),
        max_tokens=most - opening - forced_end if most else DEFAULT_MAX_TOKENS,
        no_repeat_ngram_size=settings.no_repeat_ngram_size or 0,
        length_penalty=1.0 if settings.length_penalty is None else settings.length_penalty,
        early_stopping=settings.early_stopping or False,
    )
