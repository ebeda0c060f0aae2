"""The rows that the network trains on, with the frozen half's output cached for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from services.depression_phq9.features import Forms, token_ids
from services.depression_phq9.instrument import ITEMS, UNANSWERED
from services.depression_phq9.model import BAND
from trainer.recipes.depression_phq9.data import hide
from trainer.recipes.depression_phq9.two_branch.pretrained import Pretrained

_LEFT_OUT_SHARE = 0.25  # Of each optional input, so that the model also answers without it.
_BATCH = 64


@dataclass(frozen=True)
class Examples:
    maps: Tensor
    encoded: Tensor
    demographics: Tensor
    shown: Tensor
    truth: Tensor

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return type(self)(**{name: tensor[rows] for name, tensor in vars(self).items()})

    @property
    def bands(self) -> Tensor:
        return torch.as_tensor(BAND, device=self.truth.device)[self.truth.sum(dim=1)]

    @property
    def hidden(self) -> Tensor:
        return self.shown == UNANSWERED


def draw_rows(forms: Forms, most: int, rng: np.random.Generator) -> tuple[Forms, Forms]:
    """What the network is shown, and the complete forms behind it: up to `most`, shuffled.

    Half are complete forms without duplicates, as in the paper, and then with their answers
    reordered, which leaves the band as it is. Half have answers hidden; those keep their
    duplicates, or the probabilities would not be calibrated.
    """
    half = min(most // 2, 4 * len(forms))
    _, first = np.unique(forms.answers, axis=0, return_index=True)
    complete = forms[np.resize(rng.permutation(first), half)]
    complete.answers[len(first) :] = rng.permuted(complete.answers[len(first) :], axis=1)
    drawn = forms[np.resize(rng.permutation(len(forms)), half)]
    incomplete = hide(drawn, rng.integers(1, ITEMS + 1, half), rng)
    order = rng.permutation(2 * half)
    shown = _sometimes_without_extras(Forms.join([complete, incomplete]), rng)
    return shown[order], Forms.join([complete, drawn])[order]


def _sometimes_without_extras(forms: Forms, rng: np.random.Generator) -> Forms:
    demographics, texts, images = rng.random((3, len(forms))) > _LEFT_OUT_SHARE
    return replace(
        forms,
        demographics=forms.demographics * demographics[:, None],
        texts=None if forms.texts is None else np.where(texts, forms.texts, ""),
        images=None if forms.images is None else forms.images * images[:, None, None, None],
    )


def inputs(forms: Forms, tokenizer: Tokenizer) -> tuple[Tensor, Tensor | None, Tensor | None]:
    tokens = None if forms.texts is None else torch.from_numpy(token_ids(tokenizer, forms.texts))
    image = None if forms.images is None else torch.from_numpy(forms.images)
    return torch.from_numpy(forms.answers), tokens, image


@torch.no_grad()
def encode(pretrained: Pretrained, tokenizer: Tokenizer, shown: Forms, truth: Forms) -> Examples:
    """Runs the frozen half once for each distinct input."""
    slots: dict[tuple[object, ...], int] = {}
    which = np.array([slots.setdefault(key, len(slots)) for key in _keys(shown)])
    distinct = shown[np.unique(which, return_index=True)[1]]
    batches = [
        pretrained(*inputs(distinct[start : start + _BATCH], tokenizer))
        for start in range(0, len(distinct), _BATCH)
    ]
    maps, encoded = (torch.cat(parts)[which].contiguous() for parts in zip(*batches, strict=True))
    arrays = (shown.demographics, shown.answers, truth.answers)
    return Examples(maps, encoded, *map(torch.from_numpy, arrays))


def _keys(forms: Forms) -> Iterator[tuple[object, ...]]:
    for row, text in enumerate(forms.every_text):
        image = None if forms.images is None else forms.images[row].tobytes()
        yield forms.answers[row].tobytes(), text, image
