"""The encoder and decoder sessions, and one request's key-value cache."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import OrtValue

from core.sessions import Session, open_session
from services.summarizer.bart.config import DECODER_FILE, ENCODER_FILE, BartConfig

Logits = NDArray[np.float32]

# A pass is hundreds of short operations, so threads wait actively between them. They do so only
# briefly: on a busy machine, a long wait takes the core from the thread that it waits for.
SESSION_CONFIG = {
    "session.intra_op.allow_spinning": "1",
    "session.intra_op.spin_duration_us": "200",
    "session.force_spinning_stop": "1",
}


def key_value_names(kind: str, layers: int) -> list[str]:
    return [f"{kind}_{part}_{layer}" for layer in range(layers) for part in ("key", "value")]


class Network:
    def __init__(self, folder: Path, config: BartConfig) -> None:
        self._config = config
        self._encoder = open_session(folder / ENCODER_FILE, config=SESSION_CONFIG)
        self._decoder = open_session(folder / DECODER_FILE, config=SESSION_CONFIG)

    def read(self, source: list[int], beams: int, max_tokens: int) -> "Decoder":
        """Encode the source, down to each decoder layer's cross-attention keys and values."""
        config = self._config
        tokens = OrtValue.ortvalue_from_numpy(np.array([config.frame.around(source)], np.int64))
        names = key_value_names("source", config.decoder_layers)
        encoded = self._encoder.run_with_ort_values(names, {"tokens": tokens})
        capacity = len(config.frame.before_summary) + max_tokens
        shape = (len(names), beams, config.decoder_heads, capacity, config.head_size)
        return Decoder(self._decoder, dict(zip(names, encoded, strict=True)), shape)


class Decoder:
    """The cache is bound as both input and output, so a pass appends to it in place."""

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

    def feed(self, tokens: Sequence[Sequence[int]]) -> Logits:
        """Append tokens to each beam. Gives a row of logits for the token after each one."""
        self._binding.bind_cpu_input("tokens", np.array(tokens, np.int64))
        self._binding.bind_cpu_input("start", np.array(self._length, np.int64))
        self._binding.bind_output("logits")  # Again, as its shape changes from pass to pass.
        self._session.run_with_iobinding(self._binding)
        self._length += len(tokens[0])
        logits: Logits = self._binding.get_outputs()[0].numpy()
        return logits

    def forget(self, count: int) -> None:
        """Take back the last tokens; the next pass overwrites them."""
        self._length -= count

    def continue_from(self, parents: Sequence[int]) -> None:
        """Give each beam the history of its parent."""
        moved = [beam for beam, parent in enumerate(parents) if beam != parent]
        origins = [parents[beam] for beam in moved]
        for array in self._cache:
            array[moved, :, : self._length] = array[origins, :, : self._length]
