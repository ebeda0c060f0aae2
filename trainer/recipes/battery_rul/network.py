"""The LSTM autoencoder with its life head."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from services.battery_rul.curves import DROPS
from services.battery_rul.estimator import Networks
from services.battery_rul.features import CAPACITY_CHANNELS, RECONSTRUCTED_CHANNELS, Singles

_SEGMENTS = len(DROPS) - 1


class Autoencoder(nn.Module):
    def __init__(self, channels: int, summary: int, latent: int, width: int) -> None:
        super().__init__()
        self.encoder = nn.LSTM(channels, latent)
        self.decoder = nn.LSTM(latent, latent)
        # It rebuilds the fade, the slope and every signal.
        self.rebuilt = [*range(RECONSTRUCTED_CHANNELS), *range(CAPACITY_CHANNELS, channels)]
        self.readout = nn.Linear(latent, len(self.rebuilt))
        self.head = nn.Sequential(
            nn.Linear(latent + summary, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, 2 * _SEGMENTS),
        )
        # An untrained head gives a fade that speeds up.
        self.usual_lives = nn.Buffer(
            torch.tensor(np.diff(DROPS) * 20 / (1 + 50 * DROPS[1:])).float()
        )

    def encode(self, sequence: Tensor) -> Tensor:
        latent: Tensor = self.encoder(sequence.transpose(0, 1))[1][0][0]
        return latent

    def predict(self, latent: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        return self.curves(self.head(torch.cat([latent, summary], 1)))

    def curves(self, head: Tensor) -> tuple[Tensor, Tensor]:
        """Life and spread at each drop. Lives are sums of positive steps, so they never fall."""
        rates, spreads = head.split(_SEGMENTS, -1)
        lives = (rates.clamp(-12, 8).exp() * self.usual_lives).cumsum(-1)
        spreads = (spreads - 1.5).clamp(max=1).exp() + 0.01
        return torch.cat([lives[..., :1] * 0, lives], -1), torch.cat(
            [spreads[..., :1], spreads], -1
        )

    def reconstruction_error(self, latent: Tensor, sequence: Tensor) -> Tensor:
        """The mean square over the steps that have readings."""
        steps = self.decoder(latent.expand(sequence.shape[1], -1, -1))[0]
        squares = (self.readout(steps).transpose(0, 1) - sequence[:, :, self.rebuilt]) ** 2
        seen = sequence[:, :, RECONSTRUCTED_CHANNELS]
        error: Tensor = (squares.mean(2) * seen).sum(1) / seen.sum(1)
        return error


class Ensemble(nn.Module):
    """What is served. Only the first member decodes, as one anomaly score is enough."""

    def __init__(self, members: Sequence[Autoencoder]) -> None:
        super().__init__()
        self.members = list(members)
        self.registered = nn.ModuleList(members)
        self.eval()

    def forward(self, sequence: Tensor, summary: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        latents = [member.encode(sequence) for member in self.members]
        # Stacked, so that the exported graph shapes the curves once.
        heads = [
            m.head(torch.cat([z, summary], 1)) for m, z in zip(self.members, latents, strict=True)
        ]
        lives, spreads = (part.mean(0) for part in self.members[0].curves(torch.stack(heads)))
        return lives, spreads, self.members[0].reconstruction_error(latents[0], sequence)

    def as_networks(self) -> Networks:
        def run(sequence: Singles, summary: Singles) -> list[Singles]:
            with torch.inference_mode():
                outputs = self(torch.from_numpy(sequence), torch.from_numpy(summary))
            return [output.numpy() for output in outputs]

        return run
