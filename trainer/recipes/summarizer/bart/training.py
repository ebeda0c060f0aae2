"""The fine-tuning loop. Stopped at any point, it resumes from its last checkpoint."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from trainer.recipes.base import Context
from trainer.recipes.summarizer.bart.adapter import add_adapter
from trainer.recipes.summarizer.bart.checkpoint import Checkpoint
from trainer.recipes.summarizer.bart.examples import Example

WARM_UP_SHARE = 0.05
STEPS_PER_CHECKPOINT = 10


@dataclass(frozen=True)
class Plan:
    backbone: str
    rank: int
    learning_rate: float
    batch_size: int
    examples_seen: int


def fine_tune(
    checkpoint: Checkpoint, examples: Sequence[Example], plan: Plan, context: Context
) -> Any:
    """Adapts `checkpoint.model` in place, maybe in bfloat16. Gives what `save_adapter` takes."""
    torch.manual_seed(context.seed)
    checkpoint.model.to(context.device, _fastest_type(context.device))
    adapted = add_adapter(checkpoint.model, plan.rank)
    parameters = [each for each in adapted.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.0, fused=True)
    batches = _batches(examples, plan, context.seed)
    run = hashlib.sha256(repr((plan, context.seed, batches)).encode()).hexdigest()
    path = context.scratch / f"bart-{run[:16]}.pt"

    losses = []
    for step in range(_resume(path, parameters, optimizer), len(batches)):
        # One example at a time needs no padding, and is large enough to keep a CPU busy.
        for example in batches[step]:
            loss = example_loss(checkpoint, example)
            (loss / len(batches[step])).backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.param_groups[0]["lr"] = plan.learning_rate * _schedule(step, len(batches))
        optimizer.step()
        optimizer.zero_grad()
        done = step + 1
        if done % STEPS_PER_CHECKPOINT == 0 or done == len(batches):
            state = {"done": done, "parameters": parameters, "optimizer": optimizer.state_dict()}
            torch.save(state, path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
            context.say(f"Step {done} of {len(batches)}: loss {fmean(losses):.3f}")
            losses.clear()
    return adapted


def example_loss(checkpoint: Checkpoint, example: Example) -> torch.Tensor:
    model = checkpoint.model
    targets = torch.tensor([*example.summary, checkpoint.config.frame.end], device=model.device)
    with torch.autocast(model.device.type, torch.bfloat16, enabled=model.dtype == torch.bfloat16):
        logits = checkpoint.logits(*example)
    return torch.nn.functional.cross_entropy(logits, targets)


@torch.no_grad()
def mean_loss(checkpoint: Checkpoint, examples: Sequence[Example]) -> float:
    return fmean(example_loss(checkpoint, example).item() for example in examples)


def _fastest_type(device: str) -> torch.dtype:
    """bfloat16 trains three times as fast where the hardware has it, and far slower where not."""
    if device == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if has_bfloat16 else torch.float32


def _batches(examples: Sequence[Example], plan: Plan, seed: int) -> list[list[Example]]:
    random = np.random.default_rng(seed)
    epochs = math.ceil(plan.examples_seen / len(examples))
    order = [index for _ in range(epochs) for index in random.permutation(len(examples))]
    seen = [examples[index] for index in order[: plan.examples_seen]]
    return [seen[start : start + plan.batch_size] for start in range(0, len(seen), plan.batch_size)]


def _schedule(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP_SHARE * steps + 1), 1 - step / steps)


def _resume(path: Path, parameters: list[torch.Tensor], optimizer: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    for parameter, saved in zip(parameters, state["parameters"], strict=True):
        parameter.data.copy_(saved)
    optimizer.load_state_dict(state["optimizer"])
    return int(state["done"])
