"""Trains one autoencoder on the sum of its life loss and its reconstruction loss."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from services.battery_rul.curves import SOFTENING, locate, soft_log
from services.battery_rul.features import EXACT_SUMMARIES, RECONSTRUCTED_CHANNELS, describe
from trainer.recipes.battery_rul.augment import Variation, vary
from trainer.recipes.battery_rul.network import Autoencoder
from trainer.recipes.battery_rul.samples import OTHER_LEVELS, Samples
from trainer.search import Params

_BATCH = 128
_STEPS_A_ROUND = 50
_LEVEL_WEIGHTS = np.array([1.0, *[1 / OTHER_LEVELS] * OTHER_LEVELS])
_SMALLEST_DROP = 0.001
# The decoder costs a third of a step, so it sees a part of each batch.
_DECODED = 32


@dataclass(frozen=True)
class Lesson:
    sources: Sequence[tuple[Samples, float]]  # Each with its share of the batches.
    variation: Variation
    steps: int
    signal_scales: Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Member:
    network: Autoencoder
    losses: list[tuple[float, float]]  # Of life and of reconstruction, in each round.


def train(lesson: Lesson, params: Params, seed: int) -> Member:
    settings = {name: float(value or 0) for name, value in params.items()}
    torch.manual_seed(seed)
    example = describe(lesson.sources[0][0].snapshots.take(np.arange(1)), lesson.signal_scales)
    network = Autoencoder(
        example.sequence.shape[2],
        example.summary.shape[1],
        int(settings["latent"]),
        int(settings["width"]),
    )
    rate = settings["learning_rate"]
    optimizer = torch.optim.AdamW(
        network.parameters(), rate, weight_decay=settings["weight_decay"], fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, lesson.steps, pct_start=0.15)
    losses = torch.zeros(lesson.steps, 2)
    for step, (sequence, summary, *labels) in enumerate(_batches(lesson, seed)):
        latent = network.encode(sequence)
        loss = life_loss(*network.predict(latent, summary), *labels)
        losses[step, 0] = loss.detach()
        if weight := settings["reconstruction_weight"]:
            error = network.reconstruction_error(latent[:_DECODED], sequence[:_DECODED]).mean()
            losses[step, 1] = error.detach()
            loss = loss + weight * error
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    rounds = [part.mean(0).tolist() for part in losses.split(_STEPS_A_ROUND)]
    return Member(network.eval(), [(life, rebuilt) for life, rebuilt in rounds])


def life_loss(
    lives: Tensor,
    spreads: Tensor,
    segment: Tensor,
    along: Tensor,
    truth: Tensor,
    is_bound: Tensor,
    weight: Tensor,
) -> Tensor:
    """A stopped test only says that the life is longer, so a longer prediction costs nothing."""

    def at_drops(curves: Tensor) -> Tensor:
        return torch.lerp(curves.gather(1, segment), curves.gather(1, segment + 1), along)

    error = truth - (at_drops(lives) + SOFTENING).log()
    error = torch.where(is_bound, error.clamp(min=0), error)
    size = (error**2 + 0.05**2).sqrt()
    # The spread learns the error's size, without excusing the hard cases as a likelihood would.
    spread = at_drops(spreads)
    misjudged = (error.detach().abs() / spread + spread.log()) * ~is_bound
    return ((size + 0.05 * misjudged) * weight).sum(1).mean()


def _batches(lesson: Lesson, seed: int) -> Iterator[list[Tensor]]:
    rng = np.random.default_rng(seed)
    for done in range(0, lesson.steps, _STEPS_A_ROUND):
        steps = min(_STEPS_A_ROUND, lesson.steps - done)
        parts = [
            _arrays(
                source.take(rng.integers(len(source), size=round(steps * _BATCH * share))),
                lesson,
                rng,
            )
            for source, share in lesson.sources
        ]
        order = rng.permutation(sum(len(part[0]) for part in parts))
        tensors = [
            torch.from_numpy(np.concatenate(same)[order]) for same in zip(*parts, strict=True)
        ]
        yield from map(list, zip(*(tensor.tensor_split(steps) for tensor in tensors), strict=True))


def _arrays(samples: Samples, lesson: Lesson, rng: np.random.Generator) -> list[np.ndarray]:
    varied = vary(samples, lesson.variation, rng)
    features = describe(varied.snapshots, lesson.signal_scales)
    # Without this a network recognises its few hundred cells, and recalls their lives.
    shapes, steps = (
        features.summary[:, EXACT_SUMMARIES:],
        features.sequence[:, :, :RECONSTRUCTED_CHANNELS],
    )
    shapes += lesson.variation.blur * rng.standard_normal(shapes.shape, dtype=np.float32)
    steps += (
        lesson.variation.blur
        * rng.standard_normal(steps.shape, dtype=np.float32)
        * features.seen[:, :, None]
    )
    segment, along = locate(varied.drop)
    weight = _LEVEL_WEIGHTS * (varied.drop > _SMALLEST_DROP)
    along32, truth, weight = (
        one.astype(np.float32) for one in (along, soft_log(varied.life), weight)
    )
    return [features.sequence, features.summary, segment, along32, truth, varied.is_bound, weight]
