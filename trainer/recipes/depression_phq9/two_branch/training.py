"""Trains the head on cached features."""

import math

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from trainer.recipes.depression_phq9.two_branch.examples import Examples
from trainer.recipes.depression_phq9.two_branch.head import Head, Logits

FOCAL_GAMMA = 2.0
_ITEM_WEIGHT = 0.1
_TOTAL_UNIT = 5.0  # A band's width.


def focal_loss(logits: Tensor, targets: Tensor, gamma: float) -> Tensor:
    """Lin et al., 2017. With `gamma` 0 it is the cross-entropy."""
    losses = cross_entropy(logits, targets, reduction="none")
    return ((1 - (-losses).exp()) ** gamma * losses).mean()


def train_head(
    examples: Examples,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    focal: bool,
    seed: int,
    device: str,
) -> Head:
    torch.manual_seed(seed)
    head = Head(examples.maps.shape[1], examples.encoded.shape[1]).to(device)
    examples = Examples(**{name: tensor.to(device) for name, tensor in vars(examples).items()})
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    steps = epochs * math.ceil(len(examples) / batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, total_steps=steps)
    for _ in range(epochs):
        for rows in torch.randperm(len(examples)).split(batch_size):
            batch = examples[rows]
            logits = head(batch.maps, batch.encoded, batch.demographics)
            optimiser.zero_grad()
            _loss(logits, batch, FOCAL_GAMMA if focal else 0).backward()
            optimiser.step()
            schedule.step()
    return head.cpu().eval()


def _loss(logits: Logits, batch: Examples, gamma: float) -> Tensor:
    items = cross_entropy(logits.items.transpose(1, 2), batch.truth, reduction="none")
    total = smooth_l1_loss(logits.total * _TOTAL_UNIT, batch.truth.sum(dim=1).float())
    hidden_items = (items * batch.hidden).sum(dim=1).mean()
    return focal_loss(logits.bands, batch.bands, gamma) + _ITEM_WEIGHT * hidden_items + total


@torch.no_grad()
def validation_loss(head: Head, examples: Examples) -> float:
    logits = head(examples.maps, examples.encoded, examples.demographics)
    return float(cross_entropy(logits.bands, examples.bands))
