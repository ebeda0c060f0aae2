"""Runs a version that was stored in format 1, whose decoder serves one summary a pass."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnxruntime import OrtValue

from core.sessions import Session, open_session
from services.summarizer.bart.config import DECODER_FILE, ENCODER_FILE, BartConfig
from services.summarizer.bart.network import SESSION_CONFIG, Feed, Logits, key_value_names


class BoundCache:
    """It is bound as both input and output, so a pass appends to it in place."""

    def __init__(
        self, session: Session, source: dict[str, OrtValue], cache_shape: tuple[int, ...]
    ) -> None:
        self._session = session
        self._source = source
        self._cache = np.zeros(cache_shape, np.float32)
        self._length = 0
        self._binding = session.io_binding()
        for name, value in source.items():
            self._binding.bind_ortvalue_input(name, value)
        self._binding.bind_output("logits")
        layers = len(self._cache) // 2
        names = key_value_names("past", layers), key_value_names("present", layers)
        for past, present, array in zip(*names, self._cache, strict=True):
            value = OrtValue.ortvalue_from_numpy(array)
            self._binding.bind_ortvalue_input(past, value)
            self._binding.bind_ortvalue_output(present, value)

    def feed(self, tokens: Feed) -> Logits:
        self._binding.bind_cpu_input("tokens", np.array(tokens, np.int64))
        self._binding.bind_cpu_input("start", np.array(self._length, np.int64))
        self._binding.bind_output("logits")  # Again, as its shape changes from pass to pass.
        self._session.run_with_iobinding(self._binding)
        self._length += len(tokens[0])
        logits: Logits = self._binding.get_outputs()[0].numpy()
        return logits

    def forget(self, count: int) -> None:
        self._length -= count

    def continue_from(self, parents: Sequence[int]) -> None:
        moved = [beam for beam, parent in enumerate(parents) if beam != parent]
        origins = [parents[beam] for beam in moved]
        for array in self._cache:
            array[moved, :, : self._length] = array[origins, :, : self._length]


class FirstFormatNetwork:
    slots = 3  # Each holds up to 100 MB of keys and values.

    def __init__(self, folder: Path, config: BartConfig) -> None:
        self._config = config
        self._encoder = open_session(folder / ENCODER_FILE, config=SESSION_CONFIG)
        self._decoder = open_session(folder / DECODER_FILE, config=SESSION_CONFIG)

    def read(self, source: list[int], wanted: set[int], beams: int, max_tokens: int) -> BoundCache:
        config = self._config
        tokens = OrtValue.ortvalue_from_numpy(np.array([config.frame.around(source)], np.int64))
        names = key_value_names("source", config.decoder_layers)
        encoded = self._encoder.run_with_ort_values(names, {"tokens": tokens})
        capacity = len(config.frame.before_summary) + max_tokens
        shape = (len(names), beams, config.decoder_heads, capacity, config.head_size)
        return BoundCache(self._decoder, dict(zip(names, encoded, strict=True)), shape)

    def step(self, work: Sequence[tuple[BoundCache, Feed]]) -> list[Logits]:
        return [own.feed(feed) for own, feed in work]
