"""A transformer encoder that reads a text of any length, one window at a time."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from core.cpu import usable_cores
from core.sessions import open_session

ENCODER_FILE = "encoder.onnx"
TOKENIZER_FILE = "tokenizer.json"
# This fused kernel is slower than its parts: without it a run takes a quarter less.
_SESSION_CONFIG = {"optimization.disable_specified_optimizers": "SkipLayerNormFusion"}
# The operators are too short for threads that sleep between them. They sleep between runs.
_SPIN_IN_RUN = {"session.intra_op.allow_spinning": "1", "session.force_spinning_stop": "1"}
_MOST_CORES = 4


class Windows:
    """Cuts words into token windows of equal size, so that no stub at the end gets a full vote."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        self.size = size
        self._first, self._last = tokenizer.encode("").ids

    def tokens(self, words: str) -> list[int]:
        # The batch call releases the GIL and tracks no offsets.
        [encoding] = self.tokenizer.encode_batch_fast([words], add_special_tokens=False)
        return list(encoding.ids)

    def frame(self, tokens: Sequence[int]) -> list[int]:
        return [self._first, *tokens, self._last]

    def cut(self, words: str) -> list[list[int]]:
        tokens = self.tokens(words)
        count = max(1, math.ceil(len(tokens) / self.size))
        edges = [len(tokens) * index // count for index in range(count + 1)]
        return [self.frame(tokens[edges[index] : edges[index + 1]]) for index in range(count)]


class Encoder:
    def __init__(self, folder: Path, window: int, *, spread: bool = False) -> None:
        """With `spread` it keeps a second copy, which gives a lone text several cores."""
        self.windows = Windows(Tokenizer.from_file(str(folder / TOKENIZER_FILE)), window)
        path, cores = folder / ENCODER_FILE, min(usable_cores(), _MOST_CORES)
        self._on_one_core = self._on_many = open_session(path, threads=1, config=_SESSION_CONFIG)
        if spread and cores > 1:
            self._on_many = open_session(path, threads=cores, config=_SESSION_CONFIG | _SPIN_IN_RUN)
        self._reading_threads: set[int] = set()

    def run(self, window: list[int]) -> NDArray[np.float32]:
        """Alone: on a CPU a batch is no faster, and its int8 scales would mix the texts."""
        session = self._on_one_core if len(self._reading_threads) > 1 else self._on_many
        [output] = session.run(None, {"ids": np.array([window], np.int64)})
        return np.asarray(output[0])

    def read(self, words: str) -> NDArray[np.float32]:
        """One row for each window."""
        self._reading_threads.add(thread := threading.get_ident())
        try:
            return np.stack([self.run(window) for window in self.windows.cut(words)])
        finally:
            self._reading_threads.discard(thread)
