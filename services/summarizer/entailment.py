"""The model that tells whether a sentence follows from others."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel
from tokenizers import Tokenizer

from core.sessions import open_session

GRAPH_FILE = "checker.onnx"
SETTINGS_FILE = "checker.json"
TOKENIZER_FILE = "tokenizer.json"
MAX_TOKENS = 512


class EntailmentSettings(BaseModel):
    format_version: Literal[1] = 1
    threshold: float
    """The least support with which a sentence passes."""


class Entailment:
    def __init__(self, folder: Path) -> None:
        self.settings = EntailmentSettings.model_validate_json(
            (folder / SETTINGS_FILE).read_bytes()
        )
        # Its callers have a thread each, beside BART's.
        self._session = open_session(folder / GRAPH_FILE, threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # A "[SEP]" in the caller's text stays text.

    def encode(self, premise: str, claim: str) -> list[int]:
        return list(self._tokenizer.encode(premise, claim).ids)

    def probability(self, premise: str, claim: str) -> float:
        """Each pair is run alone, so its result depends on no other."""
        tokens = np.array(self.encode(premise, claim), np.int64)
        [chance] = self._session.run(None, {"tokens": tokens})
        return float(chance.item())

    def probe(self, pair: list[str], /) -> float:
        return self.probability(*pair)
