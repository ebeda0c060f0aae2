"""A transformer encoder that reads many short windows in a run, each as if it were alone."""

import math
import threading
from collections.abc import Iterator, Sequence
from itertools import chain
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
_RUN_TOKENS = 256  # More is no faster, as the activations leave the cache.

Window = list[int]
_running_threads: set[int] = set()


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

    def frame(self, tokens: Sequence[int]) -> Window:
        return [self._first, *tokens, self._last]

    def cut(self, tokens: Sequence[int]) -> list[Window]:
        count = max(1, math.ceil(len(tokens) / self.size))
        edges = [len(tokens) * index // count for index in range(count + 1)]
        return [self.frame(tokens[edges[index] : edges[index + 1]]) for index in range(count)]


def packed(windows: Sequence[Window]) -> dict[str, NDArray[np.int64]]:
    """The inputs of one run."""
    lengths = [len(window) for window in windows]
    return {
        "ids": np.fromiter(chain.from_iterable(windows), np.int64),
        "positions": np.fromiter(chain.from_iterable(map(range, lengths)), np.int64),
        "lengths": np.array(lengths, np.int64),
    }


def _runs(windows: Sequence[Window]) -> Iterator[Sequence[Window]]:
    first = tokens = 0
    for index, window in enumerate(windows):
        if tokens and tokens + len(window) > _RUN_TOKENS:
            yield windows[first:index]
            first, tokens = index, 0
        tokens += len(window)
    yield windows[first:]


class Encoder:
    def __init__(self, folder: Path, window: int, *, spread: bool = False) -> None:
        """With `spread` it keeps a second copy, which gives a lone text several cores."""
        self.windows = Windows(Tokenizer.from_file(str(folder / TOKENIZER_FILE)), window)
        path, cores = folder / ENCODER_FILE, min(usable_cores(), _MOST_CORES)
        self._on_one_core = self._on_many = open_session(path, threads=1, config=_SESSION_CONFIG)
        if spread and cores > 1:
            self._on_many = open_session(path, threads=cores, config=_SESSION_CONFIG | _SPIN_IN_RUN)
        # Versions that release 0.1 stored take one window a run.
        self._packs = len(self._on_one_core.get_inputs()) > 1

    def read(self, texts: Sequence[Sequence[Window]]) -> list[NDArray[np.float32]]:
        """For each text, a row for each of its windows."""
        if not texts:
            return []
        windows = list(chain.from_iterable(texts))
        if self._packs:
            feeds = map(packed, _runs(windows))
        else:
            feeds = ({"ids": np.array([window], np.int64)} for window in windows)  # type: ignore[assignment]
        _running_threads.add(thread := threading.get_ident())
        try:
            rows = np.concatenate([self._run(feed) for feed in feeds])
        finally:
            _running_threads.discard(thread)
        return np.split(rows, np.cumsum([len(text) for text in texts[:-1]], dtype=np.intp))

    def read_words(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return self.read([self.windows.cut(self.windows.tokens(words)) for words in texts])

    def _run(self, feed: dict[str, NDArray[np.int64]]) -> NDArray[np.float32]:
        session = self._on_one_core if len(_running_threads) > 1 else self._on_many
        return np.asarray(session.run(None, feed)[0])
