"""The LSTM autoencoder with its life head (Vaidya et al. 2026, IJECE 16(5), pp. 2365-2378).

Its features are part of the graph, so an exported version holds every constant that they need.
"""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from services.battery_rul.config import Config
from services.battery_rul.snapshots import Singles, Snapshots
from services.battery_rul.trend import Floats

# The head's inputs, in blocks that the snake may drop, with their widths.
BLOCKS = {
    "age": 1,
    "health": 2,
    "sampling": 3,
    "lines": 4,
    "square roots": 2,
    "parabolas": 4,
    "bends": 10,
    "peak": 1,
}
EARLY_TERMS = 5  # The last of `shape`, which a history without its start lacks.
_CAPACITY_CHANNELS = 4
_FADE_UNIT = 0.004  # Fade is read linearly below this, and logarithmically above.
_LEAST_RATE = 0.003


def _fade_rates(points: int) -> Floats:
    """Least-squares filters for the health lost in one more age, at today's rate.

    Lines, square roots of time (film growth: Pinson and Bazant 2013, JES 160(2), A243) and
    parabolas, through the last quarter to the whole of the trace; then the parabolas' bends.
    """
    time = (np.arange(points) + 0.5) / points

    def fit(share: float, *basis: Floats) -> Floats:
        used = time > 1 - share
        return -np.linalg.pinv(np.column_stack([time**0, *basis]) * used[:, None])

    parabolas = [fit(share, time - 1, (time - 1) ** 2) for share in (0.5, 1)]
    return np.column_stack(
        [fit(share, time)[1] for share in (0.25, 0.5, 0.75, 1)]
        + [fit(share, np.sqrt(time))[1] / 2 for share in (0.5, 1)]
        + [parabolas[0][1], parabolas[1][1], parabolas[0][2] / 2, parabolas[1][2]]
    )


def squash(values: Tensor) -> Tensor:
    """As the inverse hyperbolic sine does, but every exporter has it."""
    return values.sign() * (1 + 2 * values.abs()).log() / 2


class Autoencoder(nn.Module):
    """`inputs` names the blocks and the signals that it reads."""

    def __init__(self, config: Config, inputs: Collection[str], latent: int, width: int) -> None:
        super().__init__()
        self.signals = [at for at, signal in enumerate(config.signals) if signal.name in inputs]
        channels = _CAPACITY_CHANNELS + len(self.signals)
        self.names = [name for name, size in BLOCKS.items() for _ in range(size)]
        self.names += [config.signals[at].name for at in self.signals]
        self.kept = self.mask(inputs)
        self.steps = config.steps
        self.time = (torch.arange(config.points) + 0.5) / config.points
        self.filters = torch.tensor(_fade_rates(config.points)).float()
        self.drops = torch.tensor(config.drops)
        self.segments = self.drops.diff()
        self.encoder = nn.LSTM(channels, latent)
        self.decoder = nn.LSTM(latent, latent)
        self.readout = nn.Linear(latent, channels - 1)
        last = nn.Linear(width, 2 * len(self.segments))
        last.weight.data *= 0.1
        self.head = nn.Sequential(
            nn.Linear(latent + sum(BLOCKS.values()), width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            last,
        )

    def mask(self, inputs: Collection[str]) -> Tensor:
        return torch.tensor([[float(name in inputs) for name in self.names]])

    def features(self, trace: Tensor, facts: Tensor, signals: Tensor) -> tuple[Tensor, ...]:
        """The LSTM's sequence, the head's summary, and the rates of fade."""
        health, age, start, gap, rough = facts.split(1, 1)
        points = len(self.time)
        seen = ((self.time - start) * points + 0.5).clamp(0, 1)
        # Continue the earliest readings' line back to cycle 0, so that slopes keep their size.
        early = seen * (self.time < (1 + start) / 2 + 2 / points) + 1e-6
        centred = self.time - (early * self.time).sum(1, True) / early.sum(1, True)
        slope = (early * centred * trace).sum(1, True) / ((early * centred**2).sum(1, True) + 1e-5)
        trace = trace + slope * (self.time - start).clamp(max=0)

        rates = trace @ self.filters
        usual = rates[:, 1:2].abs() + 0.002
        halves = trace.reshape(-1, self.steps, 2, points // self.steps // 2).mean(3)
        level, fall = halves.mean(2), (halves[..., 0] - halves[..., 1]) * 2 * self.steps
        seen = seen.reshape(-1, self.steps, points // self.steps).mean(2, True)
        shape = torch.stack([level / _FADE_UNIT, fall / _FADE_UNIT, fall / usual], 2)
        channels = [seen, squash(shape) * seen]
        if self.signals:
            channels.append(signals[:, :, self.signals].nan_to_num().clamp(-4, 4) * seen)
        summary = [  # In the order of BLOCKS.
            (age / 300).log(),
            (health - 0.9) * 10,
            (health + level[:, :1] - 1) * 10,
            start,
            gap.clamp(min=0.04).log() / 2 + 1.3,
            (rough + 3e-4).log() / 2 + 3.5,
            squash(rates / _FADE_UNIT),
            2 * squash(rates / usual),
            squash(trace.amax(1, True) / _FADE_UNIT),
        ]
        return torch.cat(channels, 2), torch.cat(summary, 1), rates

    def encode(self, sequence: Tensor, kept: Tensor) -> Tensor:
        if self.signals:
            always = torch.ones_like(kept[:, :_CAPACITY_CHANNELS])
            sequence = sequence * torch.cat([always, kept[:, -len(self.signals) :]], 1)[:, None]
        latent: Tensor = self.encoder(sequence.transpose(0, 1))[1][0][0]
        return latent

    def curves(
        self, latent: Tensor, summary: Tensor, rates: Tensor, kept: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Life and spread at each drop. Lives are sums of positive steps, so they never fall."""
        summary = summary * kept[:, : sum(BLOCKS.values())]
        factors, spreads = self.head(torch.cat([latent, summary], 1)).split(len(self.segments), 1)
        # The head only learns by what factor a line and a square-root fade are wrong.
        rates = rates.clamp(min=0) + _LEAST_RATE
        line = self.segments / rates[:, :1]
        root = (1 + self.drops / (2 * rates[:, 4:5])) ** 2
        plain = (line * (root[:, 1:] - root[:, :-1])).sqrt()
        plain = 1 / (1 / plain + 0.3 * self.drops[1:] / self.segments)  # No cell stays flat.
        lives = (plain * factors.clamp(-9, 5).exp()).cumsum(1)
        spreads = (spreads - 1.5).clamp(max=1).exp() + 0.01
        return torch.cat([lives[:, :1] * 0, lives], 1), torch.cat([spreads[:, :1], spreads], 1)

    def reconstruction_error(self, latent: Tensor, sequence: Tensor) -> Tensor:
        """The mean square over the steps that have readings."""
        rebuilt = self.readout(self.decoder(latent.expand(self.steps, -1, -1))[0]).transpose(0, 1)
        squares, seen = ((rebuilt - sequence[:, :, 1:]) ** 2).mean(2), sequence[:, :, 0]
        error: Tensor = (squares * seen).sum(1) / seen.sum(1)
        return error

    def forward(self, trace: Tensor, facts: Tensor, signals: Tensor) -> tuple[Tensor, ...]:
        sequence, summary, rates = self.features(trace, facts, signals)
        latent = self.encode(sequence, self.kept)
        # What cells are compared by: sampling, and fade in the later half, which is seldom missing.
        shape = summary[:, [4, 5, 6, 7, 12, 24]]
        # Then the start of its life, if that was seen.
        top = trace.amax(1, True)
        early = [summary[:, [2, 9, 15, 26]], squash((top - trace[:, :1]) / 0.001)]
        unseen = torch.where(facts[:, 2:3] > 0.1, torch.nan, 0)
        shape = torch.cat([shape, torch.cat(early, 1) + unseen], 1)
        curves = self.curves(latent, summary, rates, self.kept)
        return *curves, shape, self.reconstruction_error(latent, sequence)

    def run(self, snapshots: Snapshots) -> Sequence[Singles]:
        with torch.inference_mode():
            return [output.numpy() for output in self(*map(torch.from_numpy, snapshots))]
