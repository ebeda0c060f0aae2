"""Fine-tuning on windows, in batches with no padding, resumable from a checkpoint."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits

from services.depression_text.encoder import Window
from trainer.recipes.base import Context
from trainer.recipes.depression_text.network import Network

UNKNOWN = -1.0  # A target that teaches nothing.
_BATCH_TOKENS = 1280
_BATCH_ROWS = 32
_CHECKPOINT_STEPS = 50


class Row(NamedTuple):
    ids: Window
    targets: tuple[float, ...]  # A probability for each of the network's outputs.


def _batches(rows: Iterable[Row], rng: random.Random) -> list[list[Row]]:
    by_size = defaultdict(list)
    for row in rows:
        by_size[len(row.ids)].append(row)
    batches = []
    for size, alike in by_size.items():
        rng.shuffle(alike)
        count = -(-len(alike) // min(_BATCH_ROWS, _BATCH_TOKENS // size))
        batches += [alike[offset::count] for offset in range(count)]
    rng.shuffle(batches)
    return batches


def _loss(network: Network, batch: list[Row], device: str) -> torch.Tensor:
    ids = torch.tensor([row.ids for row in batch], device=device)
    targets = torch.tensor([row.targets for row in batch], device=device)
    # Without hardware for it, bfloat16 is far slower than float32.
    fast_bf16 = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device, torch.bfloat16, enabled=fast_bf16):
        logits = network(ids)
    known = (targets != UNKNOWN).float()
    loss = binary_cross_entropy_with_logits(logits, targets.clamp(min=0), known, reduction="sum")
    return loss / _BATCH_ROWS


def fine_tune(
    network: Network, rows: Iterable[Row], learning_rate: float, context: Context
) -> None:
    batches = _batches(rows, random.Random(context.seed))
    shapes = {name: value.shape for name, value in network.trained().items()}
    run = repr((network.backbone, shapes, learning_rate, context.seed, batches))
    checkpoint = context.scratch / f"{hashlib.sha256(run.encode()).hexdigest()[:16]}.safetensors"
    trained = network.to(context.device).trained()
    optimizer = torch.optim.AdamW(trained.values(), weight_decay=0.01, fused=True)
    done = _resume(checkpoint, trained, optimizer)
    losses = []
    for step in range(done, len(batches)):
        progress = (step + 1) / (len(batches) + 1)
        optimizer.param_groups[0]["lr"] = learning_rate * min(progress / 0.06, 1 - progress)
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
