"""The correction from references: a weighted mean of their errors.

It is kernel regression (Nadaraya 1964, Theory Probab. Appl. 9(1), 141) whose weights a small
network learns, so that a reference on another protocol is set aside rather than averaged in.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from services.battery_rul.config import Config
from services.battery_rul.references import IS_OWN, Neighbours
from services.battery_rul.snapshots import Singles
from trainer.recipes.battery_rul.network import EARLY_TERMS, squash
from trainer.recipes.battery_rul.rehearsals import Rehearsals

_WIDTH = 32
_BATCH = 128
_BLUR = 0.2  # Without it, the judge recognises the few labs that it is fitted on.
_CENTRE = 2  # Its place among the terms.
_SLOPE = [0.2, 0.2, 0.3, -1]  # Where the fit starts, for the first terms.
_MISTAKEN_KIN = 0.15  # What it costs to lean on the training cells for another lab's cell.


class Corrector(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.plain = plain = len(config.scales) + EARLY_TERMS  # The terms before the signals.
        signals = len(config.signals)
        self.scales = torch.tensor(config.scales + [0.4] * EARLY_TERMS + [0.05] * signals)
        self.stretch = nn.Parameter(torch.zeros(plain + signals))
        self.slope = nn.Parameter(torch.tensor(_SLOPE + [0] * (plain - len(_SLOPE))))
        self.telling = nn.Parameter(torch.zeros(signals))
        self.signal_slope = nn.Parameter(torch.zeros(plain + signals))
        self.knobs = nn.Parameter(torch.zeros(4))
        self.margin = nn.Linear(4, 2)
        last = nn.Linear(_WIDTH, 5)
        last.weight.data *= 0.1
        for weights in self.margin.parameters():
            weights.data *= 0
        self.judge = nn.Sequential(nn.Linear(2 * plain + 9, _WIDTH), nn.SiLU(), last)

    def forward(self, cell: Tensor, offsets: Tensor, moments: Tensor) -> tuple[Tensor, ...]:
        error, their_spread, trust, is_own = moments.unbind(2)
        centre, spread = cell[:, :1], cell[:, 1:].log() + 1.5
        is_known, offsets = (offsets == offsets).float(), offsets.nan_to_num().clamp(-9, 9)
        plain = offsets[..., : self.plain]
        square = ((offsets * self.scales * (2 * self.stretch).exp()) ** 2).sum(2) + 0.02
        shared = (is_known[..., self.plain :] * (5 * self.telling - 2).exp()).sum(2).tanh()
        facts = [error, square.log() / 2, trust, is_own, shared, is_known[..., self.plain - 1]]
        facts += [centre.expand_as(error), spread.expand_as(error), their_spread.log() + 1.5]
        features = torch.cat([squash(plain), (1 + plain.abs()).log(), torch.stack(facts, 2)], 2)
        if self.training:
            features = features + _BLUR * torch.randn_like(features)
        appeal, gain, bias, doubt, heed = self.judge(features).unbind(2)
        sharp, sharp_own, lag, scatter = self.knobs

        # What each moment tells of this cell's error. A caller has few references, so they are
        # adjusted for how they differ.
        adjustment = error * gain + bias + plain @ self.slope / (1 + square).sqrt()
        told = error + is_own * adjustment
        # Signals tell of the life itself, and matter most while little has faded.
        by_signals = offsets[..., _CENTRE] + offsets @ self.signal_slope
        told = told + shared * (2 * heed + centre - 1).sigmoid() * by_signals

        # The network has the last place. Training cells start far behind it and the caller's own.
        odds = 3 * appeal - (2 + 3 * sharp + 3 * sharp_own * is_own) * square.log()
        odds = odds + 5 * (1 - lag) * (is_own - 1) + (trust + 1e-9).log() - 1e4 * (trust == 0)
        weights = torch.cat([odds, 0 * centre], 1).softmax(1)[:, :-1]
        shift = (weights * told).sum(1, True)

        # Only the caller's finished cells may narrow the margins.
        stage = torch.cat([centre, spread, (centre - 0.9).clamp(min=0), shift.detach()], 1)
        usual = (0.6 * spread - 0.75 + self.margin(stage)).exp()
        proof = (weights * is_own * (trust == 1)).detach()
        kept = 1 + (proof * ((2 * doubt - 1).clamp(max=2).exp() - 1)).sum(1, True)
        apart = (proof * (told - shift).abs().detach()).sum(1, True)
        return shift[:, 0], usual * kept + (3 * scatter - 0.3).exp() * apart, weights

    def run(self, neighbours: Neighbours) -> Sequence[Singles]:
        with torch.inference_mode():
            return [output.numpy() for output in self(*map(torch.from_numpy, neighbours))]


def fit_correction(
    corrector: Corrector, rehearsals: Rehearsals, config: Config, steps: int, seed: int
) -> None:
    """On the error as a share of life and, for other labs' cells, on the interval score
    (Gneiting and Raftery 2007, JASA 102(477), equation 43)."""
    torch.manual_seed(seed)
    arrays = (*rehearsals.neighbours, rehearsals.truth, rehearsals.is_stranger)
    tensors = [torch.from_numpy(one).float() for one in arrays]
    optimizer = torch.optim.AdamW(corrector.train().parameters(), 0.01, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    odds = rehearsals.odds / rehearsals.odds.sum()
    for rows in np.random.default_rng(seed).choice(len(odds), (steps, _BATCH), p=odds):
        cell, offsets, moments, truth, is_stranger = (one[rows] for one in tensors)
        shift, margins, weights = corrector(cell, offsets, moments)
        centre = cell[:, 0] + shift
        ends = [centre.detach() - margins[:, 0], centre, centre.detach() + margins[:, 1]]
        low, error, high = ((end.exp() + 1 - config.offset) / truth - 1 for end in ends)
        interval = high - low + 2 / (1 - config.level) * (low.relu() + (-high).relu())
        familiarity = (weights * (1 - moments[..., IS_OWN])).sum(1)
        # Some other labs' cells cannot be foreseen, so large errors count in full only for kin.
        extra = torch.where(
            is_stranger > 0, 0.01 * interval + _MISTAKEN_KIN * familiarity, 3 * error**2
        )
        loss = error.abs().log1p() + extra
        optimizer.zero_grad()
        loss.mean().backward()
        nn.utils.clip_grad_norm_(corrector.parameters(), 0.5)
        optimizer.step()
        schedule.step()
    corrector.eval()
