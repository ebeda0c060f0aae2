"""Fine-tuning on windows of posts, in batches with no padding, resumable from a checkpoint."""

import bisect
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits

from services.depression_text.encoder import Windows
from services.depression_text.self_harm import states_self_harm
from trainer.recipes.base import Context
from trainer.recipes.depression_text.data import Text
from trainer.recipes.depression_text.network import Network

_BATCH_TOKENS = 1280
_BATCH_ROWS = 32
_LENGTH_BANDS = (8, 16, 32, 64, 128, 256)
# Texts in these cost little and teach negation best, so they are drawn twice as often.
_SHORT_BANDS = 3
_SMOOTHING = 0.03
_SELF_HARM_WEIGHT = 0.5
_CHECKPOINT_STEPS = 50
_UNKNOWN = -1.0


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    epochs: float
    window: int
    # Draw both classes equally often at every length, and windows from all over a post.
    balance: bool


class _Row(NamedTuple):
    ids: list[int]
    signs: float
    self_harm: float


def _draws(groups: list[list[int]], count: int, rng: random.Random) -> list[int]:
    """`count` indices from each group, none twice before all have been drawn once."""
    drawn = []
    for group in groups:
        drawn += group * (count // len(group)) + rng.sample(group, count % len(group))
    return drawn


def _choose(
    texts: Sequence[Text], tokens: list[list[int]], schedule: Schedule, rng: random.Random
) -> list[int]:
    if not schedule.balance:
        return _draws([list(range(len(texts)))], round(schedule.epochs * len(texts)), rng)
    strata: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, text in enumerate(texts):
        strata[bisect.bisect(_LENGTH_BANDS, len(tokens[index]))][text.label].append(index)
    chosen = []
    for band, classes in strata.items():
        groups = list(classes.values())
        epochs = schedule.epochs * (2 if band < _SHORT_BANDS else 1)
        chosen += _draws(groups, round(epochs * sum(map(len, groups)) / len(groups)), rng)
    return chosen


def _row(text: Text, tokens: list[int], windows: Windows, start: int, size: int) -> _Row:
    piece = tokens[start : start + size]
    if text.self_harm is None:
        words = windows.tokenizer.decode(piece)
        self_harm = float(states_self_harm(words, words))
    elif text.self_harm and size < 0.8 * len(tokens):
        self_harm = _UNKNOWN  # The phrase may lie outside this window.
    else:
        self_harm = float(text.self_harm)
    signs = abs(text.label - _SMOOTHING) if text.soft_label is None else text.soft_label
    return _Row(windows.frame(piece), signs, self_harm)


def _batches(
    texts: Sequence[Text], windows: Windows, schedule: Schedule, rng: random.Random
) -> list[list[_Row]]:
    tokens = [windows.tokens(text.words) for text in texts]
    by_size = defaultdict(list)
    for index in _choose(texts, tokens, schedule, rng):
        length = len(tokens[index])
        size = min(length, windows.size)
        size -= size % (8 if size > 64 else 2 if size > 32 else 1)  # Fewer sizes, fuller batches.
        at_start = not schedule.balance or rng.random() < 0.3
        start = 0 if at_start else rng.randint(0, length - size)
        row = _row(texts[index], tokens[index], windows, start, size)
        if not schedule.balance and not row.self_harm:
            # The paper's models have no self-harm output, and its negatives make BERT-base diverge.
            row = row._replace(self_harm=_UNKNOWN)
        by_size[size].append(row)
    batches = []
    for size, rows in by_size.items():
        rng.shuffle(rows)
        count = -(-len(rows) // min(_BATCH_ROWS, _BATCH_TOKENS // (size + 2)))
        batches += [rows[offset::count] for offset in range(count)]
    rng.shuffle(batches)
    return batches


def _loss(network: Network, batch: list[_Row], device: str) -> torch.Tensor:
    ids = torch.tensor([row.ids for row in batch], device=device)
    targets = torch.tensor([(row.signs, row.self_harm) for row in batch], device=device)
    # Without hardware for it, bfloat16 is far slower than float32.
    fast_bf16 = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device, torch.bfloat16, enabled=fast_bf16):
        logits = network(ids)
    weights = (targets != _UNKNOWN) * torch.tensor([1, _SELF_HARM_WEIGHT], device=device)
    loss = binary_cross_entropy_with_logits(logits, targets.clamp(min=0), weights, reduction="sum")
    return loss / _BATCH_ROWS


def fine_tune(
    network: Network, texts: Sequence[Text], schedule: Schedule, checkpoint: Path, context: Context
) -> None:
    rng = random.Random(context.seed)
    batches = _batches(texts, Windows(network.tokenizer, schedule.window), schedule, rng)
    trained = network.to(context.device).trained()
    optimizer = torch.optim.AdamW(trained.values(), weight_decay=0.01, fused=True)
    done = _resume(checkpoint, trained, optimizer)
    losses = []
    for step in range(done, len(batches)):
        progress = (step + 1) / (len(batches) + 1)
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * min(
            progress / 0.06, 1 - progress
        )
        loss = _loss(network, batches[step], context.device)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        losses.append(loss.item())
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == len(batches):
            _save(checkpoint, step + 1, trained, optimizer)
            context.say(f"Step {step + 1} of {len(batches)}: loss {sum(losses) / len(losses):.3f}")
            losses.clear()
    network.cpu()


_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


def _save(
    path: Path, done: int, trained: dict[str, torch.nn.Parameter], optimizer: torch.optim.Optimizer
) -> None:
    tensors = {"done": torch.tensor(done)}
    for name, value in trained.items():
        tensors[name] = value.detach()
        tensors |= {f"{name}/{moment}": optimizer.state[value][moment] for moment in _MOMENTS}
    save_file(tensors, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def _resume(
    path: Path, trained: dict[str, torch.nn.Parameter], optimizer: torch.optim.Optimizer
) -> int:
    if not path.exists():
        return 0
    tensors = load_file(path)
    for name, value in trained.items():
        value.data.copy_(tensors[name])
        optimizer.state[value] = {
            moment: tensors[f"{name}/{moment}"].to(value.device, copy=True) for moment in _MOMENTS
        }
    return int(tensors["done"])
