"""Trains one autoencoder on its life, steadiness and reconstruction losses."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from services.battery_rul.config import Config
from services.battery_rul.snapshots import AGE, HEALTH
from services.battery_rul.trend import Floats
from trainer.recipes.battery_rul.network import Autoencoder
from trainer.recipes.battery_rul.samples import Samples
from trainer.search import Params

_BATCH = 192
_TWINS = 96  # Of a batch, these are also shown disturbed.
_DECODED = 32  # The decoder costs a third of a step, so it sees a part of each batch.
# Standard deviations of the changes that make a plausible other cell out of one at hand.
_LOG_DEPTH, _HEALTH, _LOG_AGE, _BLUR = 0.25, 0.025, 0.8, 0.1
_STEADINESS, _TOLERATED = 2, 0.04  # What it costs if a disturbance moves a life by more than this.
_CAUTION = 0.12  # A life that is too long by a factor is out by more cycles than one too short.


class Trained(NamedTuple):
    network: Autoencoder
    losses: Floats  # Of life and of reconstruction, at each step.


def train(
    samples: Samples,
    odds: Floats,
    config: Config,
    params: Params,
    inputs: Collection[str],
    steps: int,
    seed: int,
    *,
    hiding: bool = False,
) -> Trained:
    """With `hiding`, inputs are hidden at random, so that any subset can be scored afterwards."""
    settings = {name: float(value or 0) for name, value in params.items()}
    # The arrays are so small that threads only wait for one another: on a busy machine, for long.
    torch.set_num_threads(1)
    threadpool_limits(1)
    torch.manual_seed(seed)
    network = Autoencoder(config, inputs, int(settings["latent"]), int(settings["width"]))
    rate, decay = settings["learning_rate"], settings["weight_decay"]
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.15)
    blocks = torch.from_numpy(np.unique(network.names, return_inverse=True)[1])
    batches = np.random.default_rng(seed).choice(len(odds), (steps, _BATCH), p=odds / odds.sum())
    losses = np.zeros((steps, 2))
    for step, rows in enumerate(batches):
        snapshots, drop, life, censored = _varied(samples, rows)
        sequence, summary, rates = network.features(*snapshots)
        kept = network.kept
        if hiding:
            kept = _twinned(torch.rand(_BATCH, len(blocks))[:, blocks] > 0.2).float()
        # Without the blur a network recognises its few hundred cells, and recalls their lives.
        latent = network.encode(_blurred(sequence), kept)
        curves = network.curves(latent, _blurred(summary), rates, kept)
        lives, spreads = (_read(curve, network.drops, drop) for curve in curves)
        loss = life_loss(lives, spreads, life, censored, drop > 0.002, config.offset)
        rebuilt = network.reconstruction_error(latent[:_DECODED], sequence[:_DECODED]).mean()
        losses[step] = loss.item(), rebuilt.item()
        moved = ((lives[:_TWINS] + 0.1) / (lives[_BATCH:] + 0.1)).log().abs()
        moved = (moved - _TOLERATED).clamp(min=0).mean()
        optimizer.zero_grad()
        (loss + _STEADINESS * moved + settings["reconstruction_weight"] * rebuilt).backward()
        optimizer.step()
        schedule.step()
    return Trained(network.eval(), losses)


def life_loss(
    lives: Tensor, spreads: Tensor, truth: Tensor, censored: Tensor, asked: Tensor, offset: float
) -> Tensor:
    """A stopped test only says that the life is longer, so a longer estimate costs nothing."""
    error = ((truth + offset) / (lives + offset)).log()
    error = torch.where(censored, error.clamp(min=0), error)
    size = (error**2 + 0.03**2).sqrt() - _CAUTION * error
    # A Laplace likelihood for the spread alone: on the life it would excuse the hard cases.
    misjudged = (error.detach().abs() / spreads + spreads.log()) * ~censored
    return ((size + 0.05 * misjudged) * asked).mean()


def _varied(samples: Samples, rows: np.ndarray) -> tuple[list[Tensor], Tensor, Tensor, Tensor]:
    """A batch and its twins, with their fade deepened, their health shifted and time stretched."""
    trace, facts, signals = (
        torch.from_numpy(np.concatenate([clean[rows], disturbed[rows[:_TWINS]]]))
        for clean, disturbed in zip(samples.clean, samples.disturbed, strict=True)
    )
    thresholds, lives, censored = (
        _twinned(torch.from_numpy(labels[rows]))
        for labels in (samples.thresholds, samples.lives, samples.censored)
    )
    depth, health, age = _twinned(torch.randn(_BATCH, 3)).T
    deeper = (_LOG_DEPTH * depth).exp()
    drop = (facts[:, HEALTH, None] - thresholds.float()) * deeper[:, None]
    facts[:, HEALTH] += _HEALTH * health - (deeper - 1) * trace[:, 0]
    facts[:, AGE] *= (_LOG_AGE * age).exp()
    return [trace * deeper[:, None], facts, signals], drop, lives.float(), censored


def _twinned(rows: Tensor) -> Tensor:
    return torch.cat([rows, rows[:_TWINS]])


def _blurred(features: Tensor) -> Tensor:
    return features + _BLUR * _twinned(torch.randn_like(features[:_BATCH]))


def _read(curves: Tensor, drops: Tensor, drop: Tensor) -> Tensor:
    drop = drop.clamp(0, float(drops[-1]) - 1e-3)
    left = torch.bucketize(drop, drops, right=True) - 1
    along = (drop - drops[left]) / drops.diff()[left]
    return torch.lerp(curves.gather(1, left), curves.gather(1, left + 1), along)
