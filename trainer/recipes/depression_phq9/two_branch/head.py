"""The trained half of the network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from services.depression_phq9.demographics import LEVELS
from services.depression_phq9.instrument import ITEMS, OPTIONS, SEVERITIES
from trainer.recipes.depression_phq9.two_branch.pretrained import SIDE

WIDTH = 16
DENSE = 128
DROPOUT = 0.1


class Logits(NamedTuple):
    bands: Tensor
    # Not in the paper. The adaptive screen needs `items`; `total` only helps training.
    items: Tensor
    total: Tensor


def _convolution(inputs: int, outputs: int, size: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, padding=size // 2), nn.ReLU())


class Inception(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList(
            [
                _convolution(channels, WIDTH, 1),
                nn.Sequential(_convolution(channels, WIDTH, 1), _convolution(WIDTH, WIDTH, 3)),
                nn.Sequential(_convolution(channels, WIDTH, 1), _convolution(WIDTH, WIDTH, 5)),
                nn.Sequential(nn.MaxPool2d(3, 1, padding=1), _convolution(channels, WIDTH, 1)),
            ]
        )

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([path(maps) for path in self.paths], dim=1)


class Cbam(nn.Module):
    """Attention over channels, then over positions (Woo et al., 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.shared = nn.Sequential(
            nn.Linear(channels, channels // 8), nn.ReLU(), nn.Linear(channels // 8, channels)
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, maps: Tensor) -> Tensor:
        by_channel = self.shared(maps.mean(dim=(2, 3))) + self.shared(maps.amax(dim=(2, 3)))
        maps = maps * by_channel.sigmoid()[..., None, None]
        by_position: Tensor = self.spatial(torch.stack([maps.mean(dim=1), maps.amax(dim=1)], dim=1))
        return torch.mul(maps, by_position.sigmoid())


class Head(nn.Module):
    def __init__(self, channels: int, features: int) -> None:
        super().__init__()
        self.encoded = nn.Sequential(nn.Linear(features, WIDTH), nn.Tanh())
        self.cnn = nn.Sequential(
            _convolution(channels, WIDTH, 5),
            nn.MaxPool2d(2, ceil_mode=True),
            _convolution(WIDTH, WIDTH, 5),
            nn.MaxPool2d(2),
            nn.Flatten(),
        )
        self.attended = nn.Sequential(Inception(channels), Cbam(4 * WIDTH), nn.Flatten())
        joined = 2 * WIDTH + 4 * WIDTH * SIDE**2
        self.dense = nn.Linear(joined, DENSE)
        # From zero, so that a level which the training data lack changes nothing.
        self.demographics = nn.Parameter(torch.zeros(len(LEVELS), DENSE))
        self.dropout = nn.Dropout(DROPOUT)
        self.outputs = nn.Linear(DENSE, len(SEVERITIES) + ITEMS * OPTIONS + 1)

    def forward(self, maps: Tensor, encoded: Tensor, demographics: Tensor) -> Logits:
        branches = torch.cat([self.encoded(encoded), self.cnn(maps), self.attended(maps)], dim=1)
        hidden = (self.dense(branches) + demographics @ self.demographics).relu()
        bands, items, total = self.outputs(self.dropout(hidden)).split(
            [len(SEVERITIES), ITEMS * OPTIONS, 1], dim=1
        )
        return Logits(bands, items.reshape(-1, ITEMS, OPTIONS), total[:, 0])
