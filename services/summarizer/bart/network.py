"""The encoder and decoder sessions, and what they keep of one summary."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from core.sessions import open_session
from services.summarizer.bart.config import (
    COMMON_TOKENS,
    DECODER_FILE,
    ENCODER_FILE,
    SLOTS,
    BartConfig,
)

Logits = NDArray[np.float32]
Feed = Sequence[Sequence[int]]  # As many new tokens for each beam.

# A pass is hundreds of short operations, so threads wait actively between them. They do so only
# briefly: on a busy machine, a long wait takes the core from the thread that it waits for.
SESSION_CONFIG = {
    "session.intra_op.allow_spinning": "1",
    "session.intra_op.spin_duration_us": "200",
    "session.force_spinning_stop": "1",
}
HIDDEN = np.float32(-1e30)
ROOM_STEP = 32  # A token's keys and values take 100 KB in bart-large, so room is added as needed.


class History(Protocol):
    """What the decoder has read of one summary."""

    def forget(self, count: int) -> None:
        """Take back the last tokens of the only beam."""

    def continue_from(self, parents: Sequence[int]) -> None:
        """Give each beam the history of its parent."""


def key_value_names(kind: str, layers: int) -> list[str]:
    return [f"{kind}_{part}_{layer}" for layer in range(layers) for part in ("key", "value")]


class Cache:
    """All beams' keys and values in one sequence. Each beam sees only its own ancestors."""

    def __init__(
        self, config: BartConfig, encoded: dict[str, Any], rare: list[int], beams: int
    ) -> None:
        self._config = config
        self._rare = np.array(rare, np.intp)
        self._rare_biases = encoded.pop("rare_biases")
        self.ranges = encoded.pop("ranges")
        self._source = encoded
        self._past_names = key_value_names("past", config.decoder_layers)
        width = config.decoder_heads * config.head_size
        self._past = np.empty((len(self._past_names), 1, ROOM_STEP, width), np.float32)
        self._mask = np.empty((beams, 0), np.float32)
        self._position = 0

    @property
    def _length(self) -> int:
        return int(self._mask.shape[1])

    @property
    def rare_count(self) -> int:
        return len(self._rare)

    def positions(self, feed: Feed) -> list[int]:
        return list(range(self._position, self._position + len(feed[0]))) * len(feed)

    def inputs(self, feed: Feed) -> dict[str, Any]:
        beams, count = len(feed), len(feed[0])
        mask = np.hstack([self._mask.repeat(count, 0), _causal(beams, count)])
        past = zip(self._past_names, self._past[:, :, : self._length], strict=True)
        return {**self._source, **dict(past), "mask": mask[None, None]}

    def append(self, feed: Feed, written: Logits) -> None:
        beams, count = len(feed), len(feed[0])
        new = slice(self._length, self._length + beams * count)
        if new.stop > self._past.shape[2]:
            room = (0, 0), (0, 0), (0, beams * count + ROOM_STEP), (0, 0)
            self._past = np.pad(self._past[:, :, : new.start], room, "empty")
        self._past[:, 0, new] = written
        self._mask = np.hstack([self._mask, _causal(beams, count)[count - 1 :: count]])
        self._position += count

    def logits(self, common: Logits, rare: Logits) -> Logits:
        logits = np.full((len(common), self._config.vocabulary_size), -np.inf, np.float32)
        logits[:, : common.shape[1]] = common
        logits[:, self._rare] = rare.reshape(len(common), -1) + self._rare_biases
        return logits

    def forget(self, count: int) -> None:
        self._mask = self._mask[:, : self._length - count]
        self._position -= count

    def continue_from(self, parents: Sequence[int]) -> None:
        """The tokens of beams that have died out are dropped."""
        mask = self._mask[list(parents)]
        kept = np.flatnonzero(mask.max(axis=0) == 0)
        moved = np.flatnonzero(kept != np.arange(len(kept)))
        self._past[:, :, moved] = self._past[:, :, kept[moved]]
        self._mask = mask[:, kept]


@cache
def _causal(beams: int, count: int) -> Logits:
    return np.where(np.kron(np.eye(beams), np.tri(count)), np.float32(0), HIDDEN)


class Network:
    slots = SLOTS

    def __init__(self, folder: Path, config: BartConfig) -> None:
        self._config = config
        self._encoder = open_session(folder / ENCODER_FILE, config=SESSION_CONFIG)
        self._decoder = open_session(folder / DECODER_FILE, config=SESSION_CONFIG)

    def read(self, source: list[int], wanted: set[int], beams: int, max_tokens: int) -> Cache:
        """Encode the source. The summary may use the common tokens, and those `wanted`."""
        config = self._config
        tokens = np.array(config.frame.around(source), np.int64)
        rare = [config.frame.end, *sorted(token for token in wanted if token >= COMMON_TOKENS)]
        given = {"tokens": tokens, "positions": np.arange(len(tokens)), "rare_tokens": rare}
        names = [output.name for output in self._encoder.get_outputs()]
        encoded = dict(zip(names, self._encoder.run(names, given), strict=True))
        return Cache(config, encoded, rare, beams)

    def step(self, work: Sequence[tuple[Cache, Feed]]) -> list[Logits]:
        """One pass. For each summary, a row of logits for the token after each new one."""
        counts = [len(feed) * len(feed[0]) for _, feed in work]
        bounds = np.cumsum([0, *counts, *[0] * (SLOTS - len(work))])
        given: dict[str, Any] = {
            "tokens": np.array([token for _, feed in work for beam in feed for token in beam]),
            "positions": np.array([at for own, feed in work for at in own.positions(feed)]),
            "slots": np.arange(len(work)).repeat(counts),
            "bounds": bounds,
            "ranges": np.stack([own.ranges for own, _ in work], axis=1),
        }
        for slot, (own, feed) in enumerate(work):
            given |= {f"{name}.{slot}": value for name, value in own.inputs(feed).items()}
        written, common, rare = self._decoder.run(
            ["written", "common_logits", "rare_logits"], given
        )
        logits = []
        for slot, (own, feed) in enumerate(work):
            rows = slice(bounds[slot], bounds[slot + 1])
            own.append(feed, written[:, rows])
            own_rare, rare = np.split(rare, [counts[slot] * own.rare_count])
            logits.append(own.logits(common[rows], own_rare))
        return logits
